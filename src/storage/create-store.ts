import { isS3 } from "../model/location.ts";
import type { Aws } from "./aws/clients.ts";
import { localStore } from "./local-store.ts";
import { s3Store } from "./s3-store.ts";
import type { Store } from "./store.ts";

/** S3 and local folders behind one interface. The SDK is loaded at the first `s3://` path. */
export function createStore(aws: Aws): Store {
  const s3 = s3Store(aws);
  const storeOf = (path: string) => (isS3(path) ? s3 : localStore);
  return {
    list: (request) => storeOf(request.prefix).list(request),
    read: (path, range) => storeOf(path).read(path, range),
    bucketOf: (path, formerRegion) => storeOf(path).bucketOf(path, formerRegion),
  };
}
