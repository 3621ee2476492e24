#!/bin/sh
# The stand-in for Rancher's cluster agent: its start-up checks, made with the real curl.
log() { echo "time=\"$(date -u +%FT%TZ)\" level=info $*"; }
fail() { echo "ERROR: $*"; exit 1; }

echo "INFO: Environment: CATTLE_ADDRESS=$(hostname -i) $(env | grep ^CATTLE | sort | xargs)"
echo "INFO: Using resolv.conf: $(xargs </etc/resolv.conf)"
error=$(curl -ksSf -m 30 "$CATTLE_SERVER/ping" 2>&1) ||
  fail "$CATTLE_SERVER/ping is not accessible (${error#*) })"
echo "INFO: $CATTLE_SERVER/ping is accessible"
served=$(curl -ks "$CATTLE_SERVER/cacerts" | sha256sum | cut -c1-64)
[ "$served" = "$CATTLE_CA_CHECKSUM" ] ||
  fail "Configured cacerts checksum ($served) does not match given --ca-checksum ($CATTLE_CA_CHECKSUM)"

log 'msg="Rancher agent version v2.12.3 is starting"'
url=wss://${CATTLE_SERVER#https://}/v3/connect/register
log "msg=\"Connecting to $url with token starting with $(cut -c1-27 /cattle-credentials/token)\""
log "msg=\"Connecting to proxy\" url=\"$url\""
log "msg=\"Connected to proxy\" url=\"$url\""
exec sleep inf
