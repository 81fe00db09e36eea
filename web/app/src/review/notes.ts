/** Notes that have not been sent yet. They outlast a change of file, a reload and a new sign-in. */

const keyOf = (userId: string, uploadId: string) => `airlock.note.${uploadId}.${userId}`;

export const savedNote = (userId: string, uploadId: string): string =>
  sessionStorage.getItem(keyOf(userId, uploadId)) ?? "";

export function saveNote(userId: string, uploadId: string, note: string): void {
  if (note) sessionStorage.setItem(keyOf(userId, uploadId), note);
  else sessionStorage.removeItem(keyOf(userId, uploadId));
}
