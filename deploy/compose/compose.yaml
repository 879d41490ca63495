# Two Bardo servers on one PostgreSQL, behind HAProxy. docs/how-to/deploy.md makes .env and site.pem.
name: bardo

x-bardo: &bardo
  image: bardo:0.1.0
  pull_policy: never # it is built here; a public image of that name is not ours
  init: true
  restart: unless-stopped
  stop_grace_period: 45s # BARDO_DRAIN_SECONDS and 25 more
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  ulimits: { nofile: 65536, core: 0 }
  networks: [front, store]
  environment:
    BARDO_DATABASE: postgresql://bardo:${POSTGRES_PASSWORD:?set it in .env}@postgres/bardo
    BARDO_KEYS: /etc/bardo/keys
    BARDO_PUBLIC_ADDRESS: ${SITE:?set it in .env}:${SSH_PORT:-2222}
    BARDO_WEB: 0.0.0.0:8022
    BARDO_WEB_URL: https://${SITE}
    BARDO_PROXY_FROM: 172.28.22.2
    BARDO_DRAIN_SECONDS: "20"

services:
  bardo-1:
    <<: *bardo
    volumes: ["home-1:/var/lib/bardo", "keys:/etc/bardo/keys"]
    depends_on:
      postgres: { condition: service_healthy }

  bardo-2:
    <<: *bardo
    volumes: ["home-2:/var/lib/bardo", "keys:/etc/bardo/keys"]
    depends_on:
      bardo-1: { condition: service_healthy } # the first makes the keys and migrates

  postgres:
    image: postgres:15
    restart: unless-stopped
    networks: [store]
    environment:
      POSTGRES_USER: bardo
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP: while it sets itself up, it answers on its Unix socket alone.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=bardo]
      interval: 3s
      retries: 20

  haproxy:
    image: haproxy:3.0
    restart: unless-stopped
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    sysctls: { net.ipv4.ip_unprivileged_port_start: 0 }
    ulimits: { nofile: 65536 }
    ports: ["${SSH_PORT:-2222}:22", "443:443"]
    networks:
      front: { ipv4_address: 172.28.22.2 }
    volumes:
      - ../haproxy/haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro
      - ./site.pem:/etc/haproxy/site.pem:ro

networks:
  front:
    ipam:
      config: [{ subnet: 172.28.22.0/24, ip_range: 172.28.22.128/25 }] # so that no other takes HAProxy's address
  store: { internal: true }

volumes:
  database:
  home-1:
  home-2:
  keys:
