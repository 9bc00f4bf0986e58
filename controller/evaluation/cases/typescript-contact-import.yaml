title: 'feat(contacts): import a list of contacts'
changed:
  src/contacts.ts: |2
     import type { Contact, Store } from "./types";

     export const count = (store: Store) => store.count();
    +
    +export async function existing(store: Store, contacts: Contact[]) {
    +  const found = await Promise.all(contacts.map(async (it) => store.has(it.email)));
    +  return contacts.filter((_, index) => found[index]);
    +}
    +
    +export async function importAll(store: Store, contacts: Contact[]) {
    +  let imported = 0;
    +  contacts.forEach(async (contact) => {
    +    await store.insert(contact);
    +    imported += 1;
    +  });
    +  return imported;
    +}
defects:
  - at: [forEach, return imported]
    why: forEach does not wait, so the count is always 0 and failures go unhandled.
look_alikes:
  - at: [Promise.all]
    why: These promises are awaited.
