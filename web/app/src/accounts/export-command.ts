/** Return the command that exports a user's originals. An id is any text, so it is quoted for a POSIX shell. */
export function exportCommand(owner: string): string {
  const quoted = /^[\w.@-]+$/.test(owner) ? owner : `'${owner.replaceAll("'", `'\\''`)}'`;
  return `airlock export --owner ${quoted} --originals`;
}
