#!/bin/sh
# One CI job: job.sh review|reply [FLAG...]. Flags go to each command, so only --pr fits;
# settings come from TRIBUNAL_* variables. The report goes to standard output.
#
#   PUBLISH=false   post nothing, and end with the verdict's exit code
#   SEALED_STATE    the file that the CI service caches between pushes
#
# A published verdict is carried by the commit status, which a reply can change.
# The job then fails only where it could not set that status.
set -u
command=$1
shift
case $command in
reply) exec tribunal reply "$@" ;;
review) ;;
*)
  echo "job.sh: the command is review or reply" >&2
  exit 2
  ;;
esac

cache() { [ -z "${SEALED_STATE:-}" ] || tribunal cache "$@"; }

cache restore "${SEALED_STATE:-}" "$@" || exit
tribunal review "$@"
code=$?
[ -z "${GITHUB_OUTPUT:-}" ] || echo "exit-code=$code" >>"$GITHUB_OUTPUT"
case $code in
0 | 1 | 3) ;;
*) exit "$code" ;;
esac
if [ "${PUBLISH:-true}" != false ]; then
  tribunal publish --all "$@" >&2
  code=$?
fi
cache save "${SEALED_STATE:-}" "$@"
exit "$code"
