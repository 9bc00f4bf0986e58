title: 'refactor(users): shorten displayName'
changed:
  src/names.ts: |2
     export function displayName(user: { name: string; nickname?: string | null }) {
    -  if (user.nickname === undefined || user.nickname === null) {
    +  if (user.nickname == null) {
         return user.name;
       }
       return `${user.name} (${user.nickname})`;
     }
look_alikes:
  - at: [== null]
    why: This matches exactly null and undefined.
