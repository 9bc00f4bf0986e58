title: 'feat(retention): keep exports for a set number of days'
changed:
  src/main/java/exports/Retention.java: |2
     package exports;

     final class Retention {
    -    static boolean expired(long createdMillis, long nowMillis) {
    -        return nowMillis - createdMillis > 86_400_000L;
    +    private static final int DAY_MILLIS = 24 * 60 * 60 * 1000;
    +    static final int DEFAULT_DAYS = 30;
    +
    +    static boolean expired(long createdMillis, long nowMillis) {
    +        return expired(createdMillis, nowMillis, DEFAULT_DAYS);
    +    }
    +
    +    static boolean expired(long createdMillis, long nowMillis, int days) {
    +        long limit = days * DAY_MILLIS;
    +        return nowMillis - createdMillis > limit;
         }
     }
defects:
  - at: [long limit]
    why: The product overflows int from 25 days, so by default every export expires at once.
look_alikes:
  - at: [24 * 60]
    why: One day's milliseconds fit in an int.
