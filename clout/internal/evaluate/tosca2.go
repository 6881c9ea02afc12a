package evaluate

// tosca2Function gives a function of TOSCA 2.0, whose name starts with "$".
func (r *Run) tosca2Function(name string) (function, bool) {
	if name == "" || name[0] != '$' {
		return function{}, false
	}
	return standardFunction(name[1:])
}
