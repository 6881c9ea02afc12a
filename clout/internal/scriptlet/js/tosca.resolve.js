// Prints the Clout. Its requirements were resolved when it was compiled.
transcribe.output(clout);
