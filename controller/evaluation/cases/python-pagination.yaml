title: 'feat(api): page through search results'
changed:
  api/paging.py: |2
     PAGE_SIZE = 50
    +
    +
    +def page(items, number):
    +    """Pages are numbered from 1."""
    +    if number < 1:
    +        raise ValueError("there is no such page")
    +    start = (number - 1) * PAGE_SIZE
    +    return items[start : start + PAGE_SIZE]
    +
    +
    +def page_count(items):
    +    return len(items) // PAGE_SIZE
    +
    +
    +def has_next(items, number):
    +    return number < page_count(items)
defects:
  - at: [// PAGE_SIZE]
    why: The count rounds down, so a last page that is not full is never offered.
look_alikes:
  - at: ['items[start', (number - 1)]
    why: The slice is right, and may safely run past the end.
