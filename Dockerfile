# The full image has the compiler that SQLite needs where it has no prebuilt binary.
FROM node:22-bookworm AS build
WORKDIR /app
COPY . .
RUN npm ci --include=dev && npm prune --omit=dev --ignore-scripts

FROM node:22-bookworm-slim
ENV NODE_ENV=production
WORKDIR /app
COPY --from=build /app/package.json ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
COPY --from=build /app/examples examples
RUN ln -s /app/dist/src/cli/main.js /usr/local/bin/refold && install -d -o node -g node .refold
USER node
# Holds the SQLite files when no database URL is set, and the example's ledger.
VOLUME /app/.refold
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s \
  CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.SERVER_PORT || 8080}/ping`).then(({ ok }) => process.exit(ok ? 0 : 1))"]
ENTRYPOINT ["refold"]
CMD ["serve", "examples/support/app.ts"]
