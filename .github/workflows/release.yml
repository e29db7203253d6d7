name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]

permissions:
  contents: read

jobs:
  checks:
    uses: ./.github/workflows/ci.yml

  publish:
    needs: checks
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: read
      packages: write
    env:
      REGISTRY: ghcr.io
    steps:
      - uses: actions/checkout@v4
      - name: Check that the tag is the package's version
        run: |
          version=$(jq --raw-output .version package.json)
          if [[ "$GITHUB_REF_NAME" != "v$version" ]]; then
            echo "::error::The tag is $GITHUB_REF_NAME, but package.json says $version."
            exit 1
          fi
          echo "VERSION=$version" >> "$GITHUB_ENV"
          echo "IMAGE=$REGISTRY/${GITHUB_REPOSITORY,,}" >> "$GITHUB_ENV"
      - name: Build the image
        run: >-
          docker build --file deploy/Dockerfile --tag "$IMAGE:$VERSION"
          --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" .
      - name: Check that it serves the demo
        run: |
          docker run --detach --read-only --tmpfs /tmp --publish 127.0.0.1:3000:3000 "$IMAGE:$VERSION" --demo --auth none
          curl --fail --silent --show-error --retry 30 --retry-delay 2 --retry-all-errors --output /dev/null http://127.0.0.1:3000/
      - name: Package the chart, with this image as its default
        run: |
          sed --in-place "s|^  repository: \"\"|  repository: $IMAGE|" deploy/helm/rollcall/values.yaml
          helm package deploy/helm/rollcall --version "$VERSION" --app-version "$VERSION"
          helm template "rollcall-$VERSION.tgz" --set auth.mode=none | grep --fixed-strings "$IMAGE:$VERSION"
      - name: Publish both
        env:
          TOKEN: ${{ github.token }}
        run: |
          docker login "$REGISTRY" --username "$GITHUB_ACTOR" --password-stdin <<< "$TOKEN"
          helm registry login "$REGISTRY" --username "$GITHUB_ACTOR" --password-stdin <<< "$TOKEN"
          docker push "$IMAGE:$VERSION"
          helm push "rollcall-$VERSION.tgz" "oci://$IMAGE/charts"
