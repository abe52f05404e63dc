FROM --platform=$BUILDPLATFORM golang:1.26-alpine AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
ARG VERSION=dev
RUN CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath \
    -ldflags "-s -w -X github.com/assent-mail/assent/internal/cli.release=$VERSION" -o /assent ./cmd/assent

# Alpine brings the root certificates, wget for the health check, and a shell for the operator.
FROM alpine:3.22
RUN addgroup -S -g 10001 assent && adduser -S -H -h /data -u 10001 -G assent assent \
    && install -d -o assent -g assent -m 0700 /data
COPY --from=build /assent /usr/local/bin/assent
USER 10001:10001
WORKDIR /data
VOLUME /data
ENV ASSENT_LISTEN=:8080 ASSENT_DATA_DIR=/data
EXPOSE 8080
HEALTHCHECK CMD ["wget", "-q", "-O", "/dev/null", "http://127.0.0.1:8080/readyz"]
ENTRYPOINT ["assent"]
CMD ["serve"]
