#!/bin/sh
# Install the product as a user would, outside the checkout, and run the demo and real frames.
# With no argument it builds a wheel; or pass what pip should install, such as git+file://$PWD.
set -eu

checkout=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
"$checkout/.venv/bin/python" -m venv "$scratch/env"
if [ $# = 0 ]; then
    "$checkout/.venv/bin/python" -m pip wheel --quiet --no-deps --wheel-dir "$scratch" "$checkout"
    set -- "$scratch"/skylabeler-*.whl
fi
"$scratch/env/bin/python" -m pip install --quiet "$1"

mkdir "$scratch/work"
cd "$scratch/work"
export SKYLABELER_HOME="$scratch/home" PATH="$scratch/env/bin:$PATH"
env -u DISPLAY -u WAYLAND_DISPLAY -u QT_QPA_PLATFORM skylabeler demo "$scratch/demo"
skylabeler report "$scratch/demo" --out "$scratch/report"
if [ -n "${SKYLABELER_DATA:-}" ]; then
    lowell="$SKYLABELER_DATA/lowell"
    skylabeler init "$scratch/lowell" "$lowell/frames" --lat 34.7443 --lon -111.4223
    skylabeler labels import "$scratch/lowell" "$lowell/labels.csv"
    skylabeler train "$scratch/lowell" --tune
    skylabeler predict "$scratch/lowell" >"$scratch/predictions.csv"
    test "$(wc -l <"$scratch/predictions.csv")" -eq $((14 * 37 + 1))
fi
stray=$(ls -A)
[ -z "$stray" ] || { echo "Stray files: $stray" >&2; exit 1; }
echo "The installed product works."
