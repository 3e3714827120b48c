// Package toolkit is the gate that an agent's every tool call passes.
//
// A [Kit] holds tools, shows each agent its own, and for each call: checks that the agent may see the
// tool and that it matches the [Lock]; coerces and validates the arguments; waits for a person's
// approval if the tool needs it; logs; runs it under a timeout, with retries if it is idempotent; and
// logs again. Whatever happens is an [Outcome]. An error means that the store or the log failed.
//
// Tools come from [Func], and from the packages sandboxed, httptool and mcptool. Package config
// assembles a kit from a belljar.yaml.
package toolkit
