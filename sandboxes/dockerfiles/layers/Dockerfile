ARG BASE
FROM $BASE
ARG LAYER
COPY install.sh $LAYER.txt $LAYER.sh /tmp/build/
RUN sh /tmp/build/install.sh $LAYER && rm -rf /tmp/build
