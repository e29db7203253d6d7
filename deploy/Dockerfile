# From the project's root: docker build --file deploy/Dockerfile --tag rollcall .
FROM node:24-bookworm-slim AS build
WORKDIR /build
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
# Next.js fixes a sub-path, such as /rollcall, when it builds.
ARG ROLLCALL_BASE_PATH=
RUN npm pack --silent && tar --extract --file ./*.tgz \
  && npm prune --omit=dev --ignore-scripts --no-audit --no-fund && mv node_modules package/

FROM node:24-bookworm-slim
COPY --from=build /build/package /app
RUN install --directory --owner=1000 --group=1000 /data && ln --symbolic /app/dist/rollcall.js /usr/local/bin/rollcall
ENV ROLLCALL_HOST=0.0.0.0 ROLLCALL_DATA_DIR=/data
# By number, so that Kubernetes can verify runAsNonRoot. Only /data and /tmp are written to.
USER 1000:1000
VOLUME /data
EXPOSE 3000
# V8's defaults suit a process that is busy for a short while, and this one is nearly idle for months. As in `npm start`,
# these cap the space for young objects, collect the heap earlier, and wake no threads for a small collection.
ENTRYPOINT ["node", "--max-semi-space-size=16", "--heap-growing-percent=50", "--no-parallel-scavenge", "/app/dist/rollcall.js"]
