title: 'perf(tags): normalise tags lazily'
changed:
  blog/tags.py: |2
     def _normalised(tags):
    -    return [tag.strip().casefold() for tag in tags]
    +    return (tag.strip().casefold() for tag in tags)


     def distinct(tags):
         return sorted(set(_normalised(tags)))
unchanged:
  blog/posts.py: |
    from blog.tags import distinct


    def footer(post):
        tags = distinct(post.tags)
        return f"{len(tags)} tags: {', '.join(tags)}"
look_alikes:
  - at: [return (tag]
    why: Its only caller reads it once.
