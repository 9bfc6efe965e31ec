export interface AvroFormat {
  readonly kind: "avro";
  /** A digest of the schema that the files were written with, where the table's files differ from it or each other. */
  readonly schema?: string;
  /** The columns that such files do not hold as the table declares them. */
  readonly differences?: readonly AvroDifference[];
}

export type AvroDifference = { readonly column: string } & (
  | { readonly kind: "renamed"; readonly field: string }
  | { readonly kind: "absent"; readonly default: string | null }
  | { readonly kind: "misfit"; readonly fileType: string }
);
