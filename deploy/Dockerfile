# From the project's root: docker build -f deploy/Dockerfile -t dibs .
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY cmd cmd
COPY internal internal
RUN CGO_ENABLED=0 go build -trimpath -o /out/dibs ./cmd/dibs && mkdir /out/data /out/tmp

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build --chown=65534:65534 /out /
USER 65534:65534
ENV DIBS_LISTEN=0.0.0.0:8080 DIBS_DATA=/data
VOLUME /data
EXPOSE 8080
ENTRYPOINT ["/dibs"]
CMD ["serve"]
