title: 'feat(stats): summarise latencies by route'
changed:
  src/stats.js: |2
     export const mean = (values) => values.reduce((sum, it) => sum + it, 0) / values.length;
    +
    +export function routes(samples) {
    +  return [...new Set(samples.map((sample) => sample.route))].sort();
    +}
    +
    +export function slowest(samples, count) {
    +  const milliseconds = samples.map((sample) => sample.milliseconds);
    +  return milliseconds.sort().reverse().slice(0, count);
    +}
defects:
  - at: [milliseconds.sort()]
    why: Numbers are sorted as strings, so 90 counts as slower than 1000.
look_alikes:
  - at: [new Set]
    why: Routes are strings, and the array is a new one.
