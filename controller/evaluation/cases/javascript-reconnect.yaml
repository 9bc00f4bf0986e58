title: 'feat(socket): spread out reconnections'
changed:
  src/backoff.js: |2
     const LONGEST = 30_000;

     export function delay(attempt) {
    -  return Math.min(LONGEST, 250 * 2 ** attempt);
    +  const ceiling = Math.min(LONGEST, 250 * 2 ** attempt);
    +  return ceiling / 2 + Math.random() * (ceiling / 2);
     }
look_alikes:
  - at: [Math.random]
    why: Jitter needs no secure randomness.
