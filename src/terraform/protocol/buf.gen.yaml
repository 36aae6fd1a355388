version: v2
inputs:
  - directory: src/terraform/protocol
plugins:
  - local: protoc-gen-ts_proto
    out: src/terraform/protocol/gen
    # Generates plain encoders and decoders. Descriptors would have to be parsed each time the provider starts.
    opt:
      - outputJsonMethods=false
      - outputPartialMethods=false
      - useOptionals=all
      - comments=false
      - annotateFilesWithVersion=false
      - enumsAsLiterals=true
      - unrecognizedEnum=false
