title: 'feat(upload): retry when storage is busy'
changed:
  src/upload.js: |2
    +import { retry } from "./retry.js";
     import { storage } from "./storage.js";

     export async function upload(key, buffer) {
    -  return storage.put(key, buffer);
    +  return retry(
    +    () => storage.put(key, buffer),
    +    { attempts: 3, delay: 500 },
    +  );
     }
unchanged:
  src/retry.js: |
    import { setTimeout as sleep } from "node:timers/promises";

    export async function retry(work, { attempts = 5, delay = 1 } = {}) {
      for (let attempt = 1; ; attempt++) {
        try {
          return await work();
        } catch (error) {
          if (attempt >= attempts) throw error;
          await sleep(delay * 1000 * attempt);
        }
      }
    }
defects:
  - at: ['delay: 500']
    why: retry takes seconds, so the first retry waits more than eight minutes.
    revealed_by: src/retry.js
look_alikes:
  - at: [() => storage.put]
    why: Putting the same buffer under the same key again is harmless.
