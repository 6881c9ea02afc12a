#!/bin/sh
# probe.sh ADDRESS: fetches the page, and answers with the part of the Clout that changes.
set -e
echo "asking $1" >&2
page=$(wget -q -O - "http://$1/")
printf "properties: {tosca: {outputs: {page: '%s'}}}\n" "$(printf '%s' "$page" | sed "s/'/''/g")"
