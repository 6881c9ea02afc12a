// Prints the Clout with its values evaluated.
require('tosca.lib.traversal').coerce();
transcribe.output(clout);
