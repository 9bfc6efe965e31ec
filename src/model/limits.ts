/** A table with more files fails, unless `--max-files` raises this. It keeps a build within Node's default heap. */
export const DEFAULT_MAX_FILES = 2_000_000;
