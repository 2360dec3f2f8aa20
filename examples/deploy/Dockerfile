# Build from the module's root:
#   docker build -f examples/deploy/Dockerfile -t cyclekit-controller .
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -ldflags=-s -o /cyclekit-controller ./cmd/cyclekit-controller

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /cyclekit-controller /
USER 65532:65532
ENTRYPOINT ["/cyclekit-controller"]
