import { CatalogError } from "../../model/errors.ts";
import type { ListingContext, Store, StoredObject } from "../store.ts";
import { EVERYTHING, scan } from "./scan.ts";

export function tooManyFiles(maxFiles: number): CatalogError {
  return new CatalogError(
    "too-many-files",
    `There are more than ${maxFiles.toLocaleString("en-US")} files, the limit for one table. ` +
      "Raise it with --max-files, or leave the table out with --exclude.",
  );
}

/** A copy. V8 keeps a part of a string as a pointer into the whole, which may be a page of XML. */
export function detached(text: string): string {
  return [text.slice(0, 1), text.slice(1)].join("");
}

/** Every object under a prefix, hidden ones too, in S3's order. Fails past `context.maxFiles`. */
export async function listObjects(prefix: string, context: ListingContext): Promise<StoredObject[]> {
  let count = 0;
  function take(objects: readonly StoredObject[]): StoredObject[] {
    count += objects.length;
    if (count > context.maxFiles) throw tooManyFiles(context.maxFiles);
    return objects.map((object) => ({ ...object, path: detached(object.path), etag: detached(object.etag) }));
  }
  return (await scan({ prefix, guide: EVERYTHING, take }, context)).flat();
}

/** The object with this very path. It is the first under its own name as a prefix, but a page may be empty. */
export async function objectAt(path: string, store: Store): Promise<StoredObject | undefined> {
  let page = await store.list({ prefix: path, shallow: true });
  while (page.next && page.objects.length + page.folders.length === 0) page = await page.next();
  return page.objects.find((object) => object.path === path);
}
