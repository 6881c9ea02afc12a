#!/bin/sh
# page.sh MODE TEXT: serves TEXT, and keeps a list of the modes that this pod has been through.
set -e
printf '%s' "$2" >/tmp/www/index.html
echo "$1" >>/tmp/www/modes.txt
