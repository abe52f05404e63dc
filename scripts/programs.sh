# shellcheck shell=bash disable=SC2034
# Finds or installs the programs that the tests drive. Sourced by scripts/test and scripts/lint.

unpacked=${XDG_CACHE_HOME:-$HOME/.cache}/assent/debian

# collect_less_often saves Go's compiler and linters about a fifth of their time.
collect_less_often() {
  export GOGC=${GOGC:-400} GOMEMLIMIT=${GOMEMLIMIT:-3GiB}
}

# require_programs sets $postgres_bin, $pgbouncer, $nginx and $chromium, and exports the other programs, or exits.
require_programs() {
  find_programs && return
  echo "scripts/test: installing ${missing[*]}" >&2
  install_missing || true
  find_programs && return

  echo "scripts/test: could not install ${missing[*]}. Run this, then try again:" >&2
  if [ "$(uname)" = Darwin ]; then
    echo "  brew install $(brew_names)" >&2
  elif command -v dnf >/dev/null; then
    echo "  sudo dnf install ${missing[*]/postgresql/postgresql-server}" >&2
  elif command -v pacman >/dev/null; then
    echo "  sudo pacman -S ${missing[*]}" >&2
  else
    echo "  sudo apt-get update && sudo apt-get install ${missing[*]}" >&2
  fi
  exit 1
}

has_node() { command -v node >/dev/null && command -v npm >/dev/null; }

# require_node installs Node and npm if they are missing, or exits.
require_node() {
  has_node && return
  echo "$0: installing Node" >&2
  local missing=(nodejs npm) nginx=unneeded
  install_missing || true
  # Debian's Node runs only where it was installed, so an unpacked one is of no use.
  has_node || { echo "$0: could not install Node. Install nodejs and npm, then try again." >&2; exit 1; }
}

# find_programs fails if any is absent, with their Debian packages in $missing.
find_programs() {
  local initdb
  missing=()
  initdb=$(first_of initdb /usr/lib/postgresql/*/bin/initdb /usr/pgsql-*/bin/initdb \
    {/opt/homebrew,/usr/local}/opt/postgresql*/bin/initdb \
    "$unpacked"/usr/lib/postgresql/*/bin/initdb) || missing+=(postgresql)
  pgbouncer=$(first_of "${ASSENT_TEST_PGBOUNCER:-}" pgbouncer /usr/sbin/pgbouncer \
    "$unpacked/usr/sbin/pgbouncer") || missing+=(pgbouncer)
  nginx=$(first_of "${ASSENT_TEST_NGINX:-}" nginx /usr/sbin/nginx "$unpacked/usr/sbin/nginx") || missing+=(nginx)
  pebble=$(first_of "${ASSENT_TEST_PEBBLE:-}" pebble "$unpacked/usr/bin/pebble") || missing+=(pebble)
  chromium=$(first_of "${ASSENT_TEST_CHROMIUM:-}" chromium chromium-browser google-chrome \
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome" \
    "$unpacked/usr/lib/chromium/chromium") || missing+=(chromium)
  # Chromium without its windows takes a third of the time. Debian has it, and the tests can do without.
  headless=$(first_of "${ASSENT_TEST_CHROMIUM:-}" chromium-headless-shell \
    "$unpacked/usr/lib/chromium/chromium-headless-shell" "$chromium") ||
    ! grep -qsx ID=debian /etc/os-release || missing+=(chromium-headless-shell)
  postgres_bin=$(dirname "$initdb")
  export ASSENT_TEST_PEBBLE=$pebble ASSENT_TEST_HEADLESS_SHELL=$headless

  if [[ "$initdb $pgbouncer $nginx $pebble $chromium" == *"$unpacked"* ]]; then
    local libraries
    libraries=$(printf '%s:' "$unpacked"/{,usr/}lib/*-linux-gnu*{,/pulseaudio})
    export LD_LIBRARY_PATH=${libraries%:}${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
    [ -d /etc/fonts ] || export FONTCONFIG_FILE=$unpacked/fonts.conf
  fi
  [ ${#missing[@]} = 0 ]
}

# first_of prints the path of the first of these programs that exists.
first_of() {
  local program
  for program; do
    command -v "$program" && return
  done
  return 1
}

install_missing() {
  if [ "$(uname)" = Darwin ]; then
    # shellcheck disable=SC2046 # one word per package
    brew install $(brew_names)
  elif ! command -v apt-get >/dev/null; then
    return 1
  elif [ "${missing[*]}" = nginx ]; then
    apt_unpack nginx
  elif [ "$EUID" = 0 ]; then
    apt_install
  elif sudo -n true 2>/dev/null || { [ -t 0 ] && command -v sudo >/dev/null && sudo -v; }; then
    apt_install sudo
  else
    apt_unpack "${missing[@]}"
  fi
}

brew_names() {
  echo "${missing[*]}" | sed 's/postgresql/postgresql@17/; s/chromium/google-chrome/'
}

# apt_install takes the command, if any, that makes it root. nginx is only
# unpacked, because installing it would start a web server on port 80.
apt_install() {
  # shellcheck disable=SC2068 # drops the empty word
  "$@" apt-get -qq update &&
    "$@" env DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends ${missing[@]/nginx/} &&
    { [ -n "$nginx" ] || apt_unpack nginx; }
}

# apt_unpack needs no rights: apt downloads what the system lacks, and the
# packages are unpacked into the cache folder instead of being installed.
apt_unpack() (
  work=$(mktemp -d) || exit
  trap 'rm -rf "$work"' EXIT
  chmod a+rx "$work" # as root, apt downloads as another user
  mkdir -p "$work"/{lists,archives}/partial "$unpacked"
  apt=(apt-get -qq -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work" -o Debug::NoLocking=1)
  "${apt[@]}" update && "${apt[@]}" install --download-only --no-install-recommends "$@" || exit
  for package in "$work"/archives/*.deb; do
    dpkg-deb --extract "$package" "$unpacked" || exit
  done
  echo "<fontconfig><dir>$unpacked/usr/share/fonts</dir><cachedir>$unpacked/font-cache</cachedir></fontconfig>" \
    >"$unpacked/fonts.conf"
)
