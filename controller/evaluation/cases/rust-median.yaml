title: 'feat(stats): add the median'
changed:
  src/stats.rs: |2
     pub fn total(values: &[u32]) -> u64 {
         values.iter().copied().map(u64::from).sum()
     }
    +
    +/// The lower of the two middle values, if their number is even.
    +pub fn median(values: &[u32]) -> Option<u32> {
    +    if values.is_empty() {
    +        return None;
    +    }
    +    let mut sorted = values.to_vec();
    +    sorted.sort_unstable();
    +    Some(sorted[(sorted.len() - 1) / 2])
    +}
look_alikes:
  - at: [sorted.len() - 1]
    why: The empty slice has been handled, so this cannot underflow.
