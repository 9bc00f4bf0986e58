title: 'refactor(sessions): sweep with removeIf'
changed:
  src/main/java/web/Sessions.java: |2
     package web;

     import java.util.HashMap;
     import java.util.Map;

     final class Sessions {
         private final Map<String, Long> deadlines = new HashMap<>();

         synchronized void sweep(long now) {
    -        var remaining = deadlines.values().iterator();
    -        while (remaining.hasNext()) {
    -            if (remaining.next() <= now) {
    -                remaining.remove();
    -            }
    -        }
    +        deadlines.values().removeIf(deadline -> deadline <= now);
         }
     }
look_alikes:
  - at: [removeIf]
    why: The view writes through to the map, and removes safely.
