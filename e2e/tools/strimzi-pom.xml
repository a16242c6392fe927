<?xml version="1.0" encoding="UTF-8"?>
<!-- Names the jars of one release of Strimzi's API, which strimzi-drift fetches. Nothing is built from it. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>io.klamm</groupId>
  <artifactId>strimzi-api</artifactId>
  <version>0</version>
  <packaging>pom</packaging>

  <dependencies>
    <dependency>
      <groupId>io.strimzi</groupId>
      <artifactId>api</artifactId>
      <version>${strimzi.version}</version>
    </dependency>
  </dependencies>
</project>
