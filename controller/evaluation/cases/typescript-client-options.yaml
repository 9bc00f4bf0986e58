title: 'feat(client): make retries and the label configurable'
changed:
  src/options.ts: |2
     export interface Options {
       baseUrl: string;
    +  /** Shown in logs. */
    +  label?: string;
    +  /** How often to try again. 0 turns retries off. */
    +  retries?: number;
     }

     export function resolve(options: Options) {
       return {
         baseUrl: options.baseUrl,
    +    label: options.label || "client",
    +    retries: options.retries || 3,
       };
     }
defects:
  - at: ['|| 3']
    why: 0 is falsy, so asking for no retries gives three.
look_alikes:
  - at: ['|| "client"']
    why: An empty label is of no use, so falling back is right.
