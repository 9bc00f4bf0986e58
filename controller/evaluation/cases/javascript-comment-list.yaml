title: "feat(comments): show each comment's author and votes"
changed:
  public/comments.js: |2
     export function renderComment(comment) {
       const item = document.createElement("li");
    -  item.textContent = comment.text;
    +  const votes = document.createElement("span");
    +  votes.innerHTML = `&#9650; ${Number(comment.votes)}`;
    +  const author = document.createElement("b");
    +  author.textContent = comment.author;
    +  const text = document.createElement("p");
    +  text.innerHTML = comment.text.replaceAll("\n", "<br>");
    +  item.append(votes, author, text);
       return item;
     }
defects:
  - at: [text.innerHTML]
    why: A comment's text is now parsed as HTML, which allows cross-site scripting.
look_alikes:
  - at: [votes.innerHTML]
    why: Only a number is put in.
