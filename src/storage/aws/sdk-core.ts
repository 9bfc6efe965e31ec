// What we use of the SDK's core. Loading this file with `import()`, and not the package, keeps the rest out of the bundle.
export { emitWarningIfUnsupportedVersion, partition } from "@aws-sdk/core/client";
