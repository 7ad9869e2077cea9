self-hosted-runner:
  labels: [mi325]
