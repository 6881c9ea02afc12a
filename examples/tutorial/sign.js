// Sets the attribute "sign" of the node that runs it. Whatever reads that attribute is then rendered again.
const tosca = require('tosca.lib.utils');

for (const vertex of Object.values(clout.vertexes)) {
  if (tosca.isNodeTemplate(vertex) && vertex.properties.name === env.arguments.nodeTemplate)
    vertex.properties.attributes.sign = { $primitive: env.arguments.text };
}
transcribe.output(clout);
