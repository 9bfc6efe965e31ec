export { prepareText as assertWhole } from "./staged-text.ts";
