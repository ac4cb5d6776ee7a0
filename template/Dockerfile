# The full image has the compiler that SQLite needs where it has no prebuilt binary.
FROM node:22-bookworm AS build
WORKDIR /app
COPY package*.json ./
COPY vendor vendor
RUN npm install --omit=dev

FROM node:22-bookworm-slim
ENV NODE_ENV=production PATH=/app/node_modules/.bin:$PATH
WORKDIR /app
COPY --from=build /app/node_modules node_modules
COPY --chown=node:node . .
RUN install -d -o node -g node .refold
USER node
# The event store and the tables. Mount a named volume here, or each new container starts with no runs.
VOLUME /app/.refold
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s \
  CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.SERVER_PORT || 8080}/ping`).then(({ ok }) => process.exit(ok ? 0 : 1))"]
ENTRYPOINT ["refold"]
CMD ["serve", "app.ts"]
