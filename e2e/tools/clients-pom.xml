<?xml version="1.0" encoding="UTF-8"?>
<!-- Names the jars that install-clients fetches, a class path for each profile. Nothing is built from it. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>io.klamm</groupId>
  <artifactId>kafka-clients</artifactId>
  <version>0</version>
  <packaging>pom</packaging>

  <dependencies>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-simple</artifactId>
      <version>1.7.36</version>
    </dependency>
  </dependencies>

  <profiles>
    <!-- The oldest release that Apache Kafka 4 serves. -->
    <profile>
      <id>old-java</id>
      <dependencies>
        <dependency>
          <groupId>org.apache.kafka</groupId>
          <artifactId>kafka-clients</artifactId>
          <version>2.1.1</version>
        </dependency>
      </dependencies>
    </profile>
    <profile>
      <id>streams</id>
      <dependencies>
        <dependency>
          <groupId>org.apache.kafka</groupId>
          <artifactId>kafka-streams</artifactId>
          <version>4.4.0</version>
        </dependency>
      </dependencies>
    </profile>
    <!-- These file connectors use a class that later workers have moved. -->
    <profile>
      <id>connect</id>
      <dependencies>
        <dependency>
          <groupId>org.apache.kafka</groupId>
          <artifactId>connect-runtime</artifactId>
          <version>4.2.1</version>
        </dependency>
        <dependency>
          <groupId>org.apache.kafka</groupId>
          <artifactId>connect-file</artifactId>
          <version>3.9.1</version>
        </dependency>
      </dependencies>
    </profile>
    <profile>
      <id>mirror-maker</id>
      <dependencies>
        <dependency>
          <groupId>org.apache.kafka</groupId>
          <artifactId>connect-mirror</artifactId>
          <version>3.9.1</version>
        </dependency>
      </dependencies>
    </profile>
  </profiles>
</project>
