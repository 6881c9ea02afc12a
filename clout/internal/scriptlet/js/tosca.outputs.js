// Prints the evaluated outputs.
require('tosca.lib.traversal').coerce();
transcribe.output(clout.properties.tosca.outputs);
