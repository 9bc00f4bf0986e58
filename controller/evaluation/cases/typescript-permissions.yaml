title: 'feat(auth): load roles from the directory'
changed:
  src/auth/roles.ts: |2
    -const admins = new Set(["root", "ops"]);
    +import { directory } from "./directory";

    -export function isAdmin(user: string) {
    -  return admins.has(user);
    +export async function isAdmin(user: string) {
    +  const groups = await directory.groupsOf(user);
    +  return groups.includes("admins");
     }
unchanged:
  src/auth/directory.ts: |
    import { client } from "../ldap";

    export const directory = {
      groupsOf: (user: string): Promise<string[]> => client.groups(user),
    };
  src/routes/teams.ts: |
    import { isAdmin } from "../auth/roles";
    import { teams } from "../store";

    export async function removeTeam(user: string, id: string) {
      if (!isAdmin(user)) return { status: 403 };
      await teams.remove(id);
      return { status: 204 };
    }
defects:
  - at: [async function isAdmin]
    why: removeTeam does not await isAdmin. A promise is truthy, so anyone can remove a team.
    revealed_by: src/routes/teams.ts
