version: 1
state: ./.belljar
python: false
tools:
  - wasm: count.wasm # its arguments come as JSON on stdin
    sha256: "SUM"
    name: word_count
    description: Count the words of a text.
    parameters: {type: object, properties: {text: {type: string}}, required: [text]}

  - wasm: count.wasm # the same program, as a command line
    sha256: "SUM"
    policy: policy.yaml
    name: count_files
    description: Count the words or lines of files in /texts.
    parameters:
      type: object
      properties:
        files: {type: array, items: {type: string}, minItems: 1}
        lines: {type: boolean, description: "Count lines, not words."}
      required: [files]
    args: [[-lines, "{lines}"], "{files}"]
