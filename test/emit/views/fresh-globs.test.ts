import { expect, test } from "vitest";
import { globMaker } from "../../../src/emit/views/fresh-globs.ts";

const ROOT = "s3://lake/t/";

/** `known` gives each folder's number of files. A wanted folder that has none comes as `[folder, anchor]`. */
function globs(known, ...wanted) {
  const whole = (folder) => (folder.startsWith("s3:") ? folder : ROOT + folder);
  const partitions = Object.entries(known).map(([folder, files]) => ({ prefix: whole(folder), files: Array(files) }));
  const folders = wanted.map((one) => [one].flat().map(whole)).map(([prefix, anchor]) => ({ prefix, anchor }));
  return globMaker(partitions, ROOT)(folders).map((glob) => glob.replace(ROOT, ""));
}

test("folders share a glob unless that lists many other files", () => {
  const wanted = ["eu/14/", "us/14/"];
  expect(globs({ "eu/13/": 9, "eu/14/": 9, "us/14/": 9 }, ...wanted)).toEqual(["[eu][su]/14/**"]);
  expect(globs({ "eu/13/": 5000, "eu/14/": 9, "us/14/": 9 }, ...wanted)).toEqual(["eu/14/**", "us/14/**"]);
});

test("nothing above the table's folder is listed", () => {
  const known = { "a/": 1, "s3://lake/u/a/": 1, "s3://lake2/a/": 1 };
  expect(globs(known, ...Object.keys(known))).toEqual(["a/**", "s3://lake/u/a/**", "s3://lake2/a/**"]);
});

test("an empty folder's glob matches its anchor, and little else", () => {
  const known = { "2020-1-1/": 5000, "2025-12-31/": 1 };
  expect(globs(known, ["2026-1-1/", "2025-12-31/"])).toEqual(["202[56]-1*/**"]);
});

test("a glob that covers another's folder takes its place, so no file comes twice", () => {
  const known = { "10/": 5000, "11/": 1, "12/": 1 };
  expect(globs(known, "11/", "12/", ["13/", "12/"])).toEqual(["1[123]/**"]);
});
