title: 'feat(inbox): show a handle and preview for each message'
changed:
  src/inbox.rs: |2
     pub struct Message {
         pub sender: String,
         pub body: String,
     }
    +
    +impl Message {
    +    pub fn handle(&self) -> &str {
    +        let end = self.sender.find('@').unwrap_or(self.sender.len());
    +        &self.sender[..end]
    +    }
    +
    +    pub fn preview(&self) -> &str {
    +        let end = self.body.len().min(80);
    +        &self.body[..end]
    +    }
    +}
defects:
  - at: ['&self.body[', .min(80)]
    why: Byte 80 can fall inside a character, and the slice then panics.
look_alikes:
  - at: ['&self.sender[']
    why: find gives a character boundary.
