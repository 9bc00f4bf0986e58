title: 'feat(firewall): block the remote desktop and telnet ports'
changed:
  src/ports.rs: |2
     pub const BLOCKED: &[u16] = &[
         25,
         135,
         139,
         445,
    +    3389,
    +    23,
     ];
unchanged:
  src/filter.rs: |
    use crate::ports::BLOCKED;

    pub fn allows(port: u16) -> bool {
        BLOCKED.binary_search(&port).is_err()
    }
defects:
  - at: ['23,', '3389']
    why: allows uses a binary search, and the list is no longer sorted, so a listed port stays open.
    revealed_by: src/filter.rs
