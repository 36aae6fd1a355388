version: v2
inputs:
  - directory: src/terraform/protocol
plugins:
  - local: protoc-gen-ts_proto
    out: src/terraform/protocol/gen
    # Plain encoders and decoders: descriptors would be parsed anew at each of the provider's many starts.
    opt:
      - outputJsonMethods=false
      - outputPartialMethods=false
      - useOptionals=all
      - comments=false
      - annotateFilesWithVersion=false
      - enumsAsLiterals=true
      - unrecognizedEnum=false
