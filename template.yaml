AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: Segue - paced, interruptible customer-service conversations

Parameters:
  AgentUrl:
    Type: String
    Default: ""
    AllowedPattern: ^(https?://\S+)?$
    Description: Your own HTTP agent. Leave it empty to have the bot's flows answer.
  ChannelUrl:
    Type: String
    Default: ""
    AllowedPattern: ^(https?://\S+)?$
    Description: Takes the messages for every channel but web.
  HistoryUrl:
    Type: String
    Default: ""
    AllowedPattern: ^(https?://\S+)?$
    Description: Is told of every event.
  StatusUrl:
    Type: String
    Default: ""
    AllowedPattern: ^(https?://\S+)?$
    Description: Is told of each handover and hand-back.
  BedrockModel:
    Type: String
    Default: ""
    AllowedPattern: ^([a-z0-9-]+\.[a-z0-9.:-]+)?$
    ConstraintDescription: must be the id of a model or an inference profile, and not its ARN
    Description: The same as language_model.bedrock in bot.yml. The reply function may then use that model.
  AllowedOrigins:
    Type: CommaDelimitedList
    Default: ""
    # API Gateway refuses anything else, but only once the stack is half made.
    AllowedPattern: ^(\*|https?://[a-z0-9.-]+(:[0-9]+)?)?$
    ConstraintDescription: must be origins such as https://shop.example, in lower case, with no path or final slash
    Description: The sites that may embed the widget, such as https://shop.example. None by default.
  AlarmEmail:
    Type: String
    Default: ""
    AllowedPattern: ^([^@\s]+@[^@\s]+)?$
    Description: Gets the alarms, once its owner has confirmed the subscription.
  VpcSubnetIds:
    Type: CommaDelimitedList
    Default: ""
    AllowedPattern: ^(subnet-[0-9a-f]+)?$
    Description: Private subnets with a NAT gateway, if your services can be reached only from a VPC.
  VpcSecurityGroupIds:
    Type: CommaDelimitedList
    Default: ""
    AllowedPattern: ^(sg-[0-9a-f]+)?$
    Description: The security groups to use in those subnets.

Conditions:
  HasAllowedOrigins: !Not [!Equals [!Join ["", !Ref AllowedOrigins], ""]]
  HasBedrockModel: !Not [!Equals [!Ref BedrockModel, ""]]
  HasAlarmEmail: !Not [!Equals [!Ref AlarmEmail, ""]]
  # Either one, so that giving only one fails the deployment and is not quietly ignored.
  InVpc: !Or
    - !Not [!Equals [!Join ["", !Ref VpcSubnetIds], ""]]
    - !Not [!Equals [!Join ["", !Ref VpcSecurityGroupIds], ""]]

Globals:
  Function:
    # `sam build` builds the layers for this runtime and architecture.
    Runtime: python3.13
    Architectures: [arm64]
    Handler: app.handler
    MemorySize: 256
    Timeout: 29
    Layers:
      - !Ref CoreLayer
    LoggingConfig:
      LogGroup: !Ref FunctionLogs
    Environment:
      Variables:
        POWERTOOLS_SERVICE_NAME: !Ref AWS::StackName
        POWERTOOLS_LOG_LEVEL: INFO
        LOG_TABLE: !Ref LogTable
        DIRECTORY_TABLE: !Ref DirectoryTable
        # Absent on AWS. `sam local invoke` sets only the variables that are named here.
        AWS_ENDPOINT_URL: !Ref AWS::NoValue

Resources:
  # ---------------------------------------------------------------- Code

  CoreLayer:
    Type: AWS::Serverless::LayerVersion
    Metadata: {BuildMethod: makefile, ContextPath: layers, WorkingDirectory: .}
    Properties:
      Description: The segue library and what it imports
      ContentUri: layers/core
      CompatibleRuntimes: [python3.13]
      RetentionPolicy: Delete

  BotLayer:
    Type: AWS::Serverless::LayerVersion
    Metadata: {BuildMethod: makefile, ContextPath: layers, WorkingDirectory: .}
    Properties:
      Description: The bot, checked and compiled
      ContentUri: layers/bot
      CompatibleRuntimes: [python3.13]
      RetentionPolicy: Delete

  ReplyLayer:
    Type: AWS::Serverless::LayerVersion
    Metadata: {BuildMethod: makefile, ContextPath: layers, WorkingDirectory: .}
    Properties:
      Description: The bot's sentence encoder, and the packages that only the reply function imports
      # The bot chooses the encoder, and layers/core pins the packages.
      ContentUri: layers
      CompatibleRuntimes: [python3.13]
      RetentionPolicy: Delete

  # ---------------------------------------------------------------- Storage

  LogTable:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - {AttributeName: sender_id, AttributeType: S}
        - {AttributeName: position, AttributeType: "N"}
        - {AttributeName: message_key, AttributeType: S}
      KeySchema:
        - {AttributeName: sender_id, KeyType: HASH}
        - {AttributeName: position, KeyType: RANGE}
      LocalSecondaryIndexes:
        # Local, because only a local index can be read consistently.
        - IndexName: MessageIndex
          KeySchema:
            - {AttributeName: sender_id, KeyType: HASH}
            - {AttributeName: message_key, KeyType: RANGE}
          Projection: {ProjectionType: KEYS_ONLY}
      StreamSpecification: {StreamViewType: NEW_IMAGE}
      TimeToLiveSpecification: {AttributeName: expires, Enabled: true}
      PointInTimeRecoverySpecification: {PointInTimeRecoveryEnabled: true}
      SSESpecification: {SSEEnabled: true}

  # WebSocket connections, the handover list and WeCom's cursors. `segue replay` rebuilds the list.
  DirectoryTable:
    Type: AWS::DynamoDB::Table
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - {AttributeName: pk, AttributeType: S}
        - {AttributeName: sk, AttributeType: S}
        - {AttributeName: listed, AttributeType: S}
        - {AttributeName: place, AttributeType: S}
      KeySchema:
        - {AttributeName: pk, KeyType: HASH}
        - {AttributeName: sk, KeyType: RANGE}
      GlobalSecondaryIndexes:
        - IndexName: HandoverIndex
          KeySchema:
            - {AttributeName: listed, KeyType: HASH}
            - {AttributeName: place, KeyType: RANGE}
          Projection: {ProjectionType: ALL}
      TimeToLiveSpecification: {AttributeName: expires, Enabled: true}
      SSESpecification: {SSEEnabled: true}

  # ---------------------------------------------------------------- Secrets

  ApiKeySecret:
    Type: AWS::SecretsManager::Secret
    Properties:
      Description: Segue's API key. During a rotation, the new key, a space, and the old one.
      GenerateSecretString: {PasswordLength: 48, ExcludePunctuation: true}

  SigningSecret:
    Type: AWS::SecretsManager::Secret
    Properties:
      Description: Signs Segue's calls. Receivers put whsec_ before it. During a rotation, two with a space between.
      # 44 letters and digits are valid base64, as the Standard Webhooks specification wants.
      GenerateSecretString: {PasswordLength: 44, ExcludePunctuation: true}

  # CloudFormation writes this value again whenever the resource changes, so leave the resource as it is.
  IntegrationsSecret:
    Type: AWS::SecretsManager::Secret
    Properties:
      Description: Headers for your services, and values for the bot's actions.
      SecretString: '{"headers": {}, "actions": {}}'

  # The same holds for this one.
  ChannelsSecret:
    Type: AWS::SecretsManager::Secret
    Properties:
      Description: The credentials for Telegram, WhatsApp and WeCom. A messenger that is not named here is off.
      SecretString: '{}'

  # ---------------------------------------------------------------- APIs

  HttpApi:
    Type: AWS::Serverless::HttpApi
    Properties:
      DefaultRouteSettings: {ThrottlingRateLimit: 500, ThrottlingBurstLimit: 1000}
      AccessLogSettings:
        DestinationArn: !GetAtt AccessLogs.Arn
        # No query, header or address: those hold ids and tokens.
        Format: >-
          {"request": "$context.requestId", "route": "$context.routeKey", "status": "$context.status",
          "latency_ms": "$context.responseLatency", "error": "$context.error.responseType",
          "function_request_id": "$context.integration.requestId"}
      CorsConfiguration: !If
        - HasAllowedOrigins
        - AllowOrigins: !Ref AllowedOrigins
          AllowMethods: [GET, POST]
          AllowHeaders: [authorization, content-type]
          MaxAge: 7200
        - !Ref AWS::NoValue

  WebSocketApi:
    Type: AWS::Serverless::WebSocketApi
    Properties:
      StageName: live
      RouteSelectionExpression: $request.body.type
      DefaultRouteSettings: {ThrottlingRateLimit: 500, ThrottlingBurstLimit: 1000}
      Routes:
        $connect: {FunctionArn: !GetAtt SocketFunction.Arn}
        $default: {FunctionArn: !GetAtt SocketFunction.Arn}

  # What a function needs to load a conversation, commit to it and show the commit to those who are watching.
  CommitPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [dynamodb:Query, dynamodb:PutItem]
            Resource: !GetAtt LogTable.Arn
          - Effect: Allow
            Action: [dynamodb:Query, dynamodb:DeleteItem]
            Resource: !GetAtt DirectoryTable.Arn
          - Effect: Allow
            Action: execute-api:ManageConnections
            Resource: !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${WebSocketApi}/live/POST/@connections/*
          # A conversation's rules depend on its channel, and this says which messengers are on.
          - Effect: Allow
            Action: secretsmanager:GetSecretValue
            Resource: !Ref ChannelsSecret

  # What a function needs to call the user's services.
  CallPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: secretsmanager:GetSecretValue
            Resource: [!Ref SigningSecret, !Ref IntegrationsSecret]

  # SAM lets a role manage network interfaces. Lambda needs that in a VPC; the function's code never does.
  VpcPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Deny
            Action: ec2:*
            Resource: "*"
            Condition:
              ArnLike:
                lambda:SourceFunctionArn: !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:*

  IngestFunction:
    Type: AWS::Serverless::Function
    Properties:
      Description: Stores a customer's message or a trigger, and starts its reply
      CodeUri: functions/ingest
      Layers:
        - !Ref BotLayer
      Environment:
        Variables:
          AGENT_URL: !Ref AgentUrl
          API_KEY_SECRET: !Ref ApiKeySecret
          CHANNEL_URL: !Ref ChannelUrl
          CHANNELS_SECRET: !Ref ChannelsSecret
          CONNECTIONS_URL: !Sub https://${WebSocketApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}/live
          STATE_MACHINE: !Ref ReplyMachine
      Policies:
        - !Ref CommitPolicy
        - Statement:
            - {Effect: Allow, Action: dynamodb:Query, Resource: !Sub "${LogTable.Arn}/index/MessageIndex"}
            - {Effect: Allow, Action: secretsmanager:GetSecretValue, Resource: !Ref ApiKeySecret}
            - {Effect: Allow, Action: states:StartExecution, Resource: !Ref ReplyMachine}
      Events:
        Message: {Type: HttpApi, Properties: {ApiId: !Ref HttpApi, Method: POST, Path: /v1/messages}}
        Trigger: {Type: HttpApi, Properties: {ApiId: !Ref HttpApi, Method: POST, Path: /v1/triggers}}

  ApiFunction:
    Type: AWS::Serverless::Function
    Properties:
      Description: Reads, handovers, people's messages, tokens and erasure
      CodeUri: functions/api
      VpcConfig: !If [InVpc, {SubnetIds: !Ref VpcSubnetIds, SecurityGroupIds: !Ref VpcSecurityGroupIds}, !Ref AWS::NoValue]
      Layers:
        - !Ref BotLayer
      Environment:
        Variables:
          AGENT_URL: !Ref AgentUrl
          API_KEY_SECRET: !Ref ApiKeySecret
          SIGNING_SECRET: !Ref SigningSecret
          INTEGRATIONS_SECRET: !Ref IntegrationsSecret
          CHANNEL_URL: !Ref ChannelUrl
          CHANNELS_SECRET: !Ref ChannelsSecret
          CONNECTIONS_URL: !Sub https://${WebSocketApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}/live
          WEBSOCKET_URL: !Sub wss://${WebSocketApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}/live
      Policies:
        - !Ref CommitPolicy
        - !Ref CallPolicy
        - !Ref VpcPolicy
        - Statement:
            - Effect: Allow
              Action: dynamodb:Query
              Resource: [!Sub "${LogTable.Arn}/index/MessageIndex", !Sub "${DirectoryTable.Arn}/index/HandoverIndex"]
            - {Effect: Allow, Action: dynamodb:PutItem, Resource: !GetAtt DirectoryTable.Arn}
            - {Effect: Allow, Action: secretsmanager:GetSecretValue, Resource: !Ref ApiKeySecret}
      Events:
        # Not ANY, which would also take the CORS preflights that API Gateway answers.
        Get: {Type: HttpApi, Properties: {ApiId: !Ref HttpApi, Method: GET, Path: "/v1/{call}"}}
        Post: {Type: HttpApi, Properties: {ApiId: !Ref HttpApi, Method: POST, Path: "/v1/{call}"}}
        Delete: {Type: HttpApi, Properties: {ApiId: !Ref HttpApi, Method: DELETE, Path: "/v1/{call}"}}

  MessengersFunction:
    Type: AWS::Serverless::Function
    Properties:
      Description: Takes messages from Telegram, WhatsApp and WeCom, and fetches their files
      CodeUri: functions/messengers
      VpcConfig: !If [InVpc, {SubnetIds: !Ref VpcSubnetIds, SecurityGroupIds: !Ref VpcSecurityGroupIds}, !Ref AWS::NoValue]
      Layers:
        - !Ref BotLayer
      Environment:
        Variables:
          API_KEY_SECRET: !Ref ApiKeySecret
          CHANNELS_SECRET: !Ref ChannelsSecret
          CONNECTIONS_URL: !Sub https://${WebSocketApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}/live
          PULL_QUEUE: !Ref PullQueue
          STATE_MACHINE: !Ref ReplyMachine
      Policies:
        - !Ref CommitPolicy
        - !Ref VpcPolicy
        - Statement:
            - {Effect: Allow, Action: dynamodb:Query, Resource: !Sub "${LogTable.Arn}/index/MessageIndex"}
            - {Effect: Allow, Action: [dynamodb:GetItem, dynamodb:PutItem], Resource: !GetAtt DirectoryTable.Arn}
            - {Effect: Allow, Action: secretsmanager:GetSecretValue, Resource: !Ref ApiKeySecret}
            - {Effect: Allow, Action: states:StartExecution, Resource: !Ref ReplyMachine}
            - Effect: Allow
              Action: [sqs:SendMessage, sqs:ReceiveMessage, sqs:DeleteMessage, sqs:GetQueueAttributes, sqs:ChangeMessageVisibility]
              Resource: !GetAtt PullQueue.Arn
      Events:
        Handshake: {Type: HttpApi, Properties: {ApiId: !Ref HttpApi, Method: GET, Path: "/v1/channels/{name}"}}
        Webhook: {Type: HttpApi, Properties: {ApiId: !Ref HttpApi, Method: POST, Path: "/v1/channels/{name}"}}
        Media: {Type: HttpApi, Properties: {ApiId: !Ref HttpApi, Method: GET, Path: /v1/media}}

  # WeCom's webhook only says that there is news. It keeps messages for three days, so a job is tried for that long.
  PullQueue:
    Type: AWS::SQS::Queue
    Properties:
      FifoQueue: true
      MessageRetentionPeriod: 259200
      VisibilityTimeout: 180
      SqsManagedSseEnabled: true

  MessengersPulls:
    Type: AWS::Lambda::EventSourceMapping
    Properties:
      FunctionName: !Ref MessengersFunction
      EventSourceArn: !GetAtt PullQueue.Arn
      BatchSize: 1
      FunctionResponseTypes: [ReportBatchItemFailures]

  SocketFunction:
    Type: AWS::Serverless::Function
    Properties:
      Description: Admits WebSocket connections
      CodeUri: functions/socket
      Environment:
        Variables:
          API_KEY_SECRET: !Ref ApiKeySecret
      Policies:
        - Statement:
            - {Effect: Allow, Action: [dynamodb:Query, dynamodb:PutItem], Resource: !GetAtt LogTable.Arn}
            - {Effect: Allow, Action: dynamodb:PutItem, Resource: !GetAtt DirectoryTable.Arn}
            - {Effect: Allow, Action: secretsmanager:GetSecretValue, Resource: !Ref ApiKeySecret}

  ConsoleFunction:
    Type: AWS::Serverless::Function
    Properties:
      Description: Serves the widget and the console, which hold no data of their own
      CodeUri: functions/console
      MemorySize: 128
      Environment:
        Variables:
          WEBSOCKET_URL: !Sub wss://${WebSocketApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}/live
      Events:
        Page: {Type: HttpApi, Properties: {ApiId: !Ref HttpApi, Method: GET, Path: /}}
        Widget: {Type: HttpApi, Properties: {ApiId: !Ref HttpApi, Method: GET, Path: /widget.js}}
        Asset: {Type: HttpApi, Properties: {ApiId: !Ref HttpApi, Method: GET, Path: "/assets/{file}"}}

  # ---------------------------------------------------------------- Replies

  ReplyMachine:
    Type: AWS::Serverless::StateMachine
    Properties:
      Type: EXPRESS
      DefinitionUri: statemachine/reply.asl.json
      DefinitionSubstitutions:
        Partition: !Ref AWS::Partition
        ReplyFunction: !GetAtt ReplyFunction.Arn
      Logging:
        Level: ERROR
        IncludeExecutionData: false
        Destinations:
          - CloudWatchLogsLogGroup: {LogGroupArn: !GetAtt MachineLogs.Arn}
      Policies:
        - Statement:
            - {Effect: Allow, Action: lambda:InvokeFunction, Resource: !GetAtt ReplyFunction.Arn}
            # Log delivery takes no resource-level permissions.
            - Effect: Allow
              Action:
                - logs:CreateLogDelivery
                - logs:CreateLogStream
                - logs:DeleteLogDelivery
                - logs:DescribeLogGroups
                - logs:DescribeResourcePolicies
                - logs:GetLogDelivery
                - logs:ListLogDeliveries
                - logs:PutLogEvents
                - logs:PutResourcePolicy
                - logs:UpdateLogDelivery
              Resource: "*"

  ReplyFunction:
    Type: AWS::Serverless::Function
    Properties:
      Description: Asks the agent, and delivers each segment under the generation check
      CodeUri: functions/reply
      VpcConfig: !If [InVpc, {SubnetIds: !Ref VpcSubnetIds, SecurityGroupIds: !Ref VpcSecurityGroupIds}, !Ref AWS::NoValue]
      # Two agent calls of 60 s at most, an action, and the waits before them.
      Timeout: 180
      # The multilingual encoder needs this much. With `encoder: none` or an HTTP agent, 256 is enough.
      MemorySize: 512
      Layers:
        - !Ref BotLayer
        - !Ref ReplyLayer
      Environment:
        Variables:
          SIGNING_SECRET: !Ref SigningSecret
          INTEGRATIONS_SECRET: !Ref IntegrationsSecret
          AGENT_URL: !Ref AgentUrl
          BEDROCK_MODEL: !Ref BedrockModel
          CHANNEL_URL: !Ref ChannelUrl
          CHANNELS_SECRET: !Ref ChannelsSecret
          CONNECTIONS_URL: !Sub https://${WebSocketApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}/live
      Policies:
        - !Ref CommitPolicy
        - !Ref CallPolicy
        - !Ref VpcPolicy

  BedrockPolicy:
    Type: AWS::IAM::ManagedPolicy
    Condition: HasBedrockModel
    Properties:
      Roles: [!Ref ReplyFunctionRole]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          # The id names either a model or an inference profile.
          - Effect: Allow
            Action: [bedrock:InvokeModel, bedrock:InvokeModelWithResponseStream]
            Resource:
              - !Sub arn:${AWS::Partition}:bedrock:${AWS::Region}::foundation-model/${BedrockModel}
              - !Sub arn:${AWS::Partition}:bedrock:${AWS::Region}:${AWS::AccountId}:inference-profile/${BedrockModel}
          # A profile passes the call on to its model in one of several Regions. This allows only that.
          - Effect: Allow
            Action: [bedrock:InvokeModel, bedrock:InvokeModelWithResponseStream]
            Resource: !Sub arn:${AWS::Partition}:bedrock:*::foundation-model/*
            Condition:
              StringEquals:
                bedrock:InferenceProfileArn: !Sub arn:${AWS::Partition}:bedrock:${AWS::Region}:${AWS::AccountId}:inference-profile/${BedrockModel}

  # ---------------------------------------------------------------- Reports and recovery

  RelayFunction:
    Type: AWS::Serverless::Function
    Properties:
      Description: Turns new commits into reports, checks and the handover list
      CodeUri: functions/relay
      Environment:
        Variables:
          HISTORY_URL: !Ref HistoryUrl
          STATUS_URL: !Ref StatusUrl
          REPORT_QUEUE: !Ref ReportQueue
          CHECK_QUEUE: !Ref CheckQueue
      Policies:
        - Statement:
            - {Effect: Allow, Action: dynamodb:PutItem, Resource: !GetAtt DirectoryTable.Arn}
            - Effect: Allow
              Action: sqs:SendMessage
              Resource: [!GetAtt ReportQueue.Arn, !GetAtt CheckQueue.Arn, !GetAtt RelayDeadLetters.Arn]
            - Effect: Allow
              Action: [dynamodb:DescribeStream, dynamodb:GetRecords, dynamodb:GetShardIterator]
              Resource: !GetAtt LogTable.StreamArn
            - {Effect: Allow, Action: dynamodb:ListStreams, Resource: "*"}

  # The three event sources are written out, because SAM's own would open every stream or queue in the account.
  RelayCommits:
    Type: AWS::Lambda::EventSourceMapping
    Properties:
      FunctionName: !Ref RelayFunction
      EventSourceArn: !GetAtt LogTable.StreamArn
      StartingPosition: TRIM_HORIZON
      BatchSize: 200
      MaximumBatchingWindowInSeconds: 1
      FilterCriteria:
        Filters:
          - Pattern: '{"eventName": ["INSERT"]}'
      BisectBatchOnFunctionError: true
      MaximumRetryAttempts: 20
      MaximumRecordAgeInSeconds: 21600
      DestinationConfig:
        OnFailure: {Destination: !GetAtt RelayDeadLetters.Arn}

  RelayDeadLetters:
    Type: AWS::SQS::Queue
    Properties:
      MessageRetentionPeriod: 1209600
      SqsManagedSseEnabled: true

  ReportQueue:
    Type: AWS::SQS::Queue
    Properties:
      FifoQueue: true
      DeduplicationScope: messageGroup
      FifoThroughputLimit: perMessageGroupId
      MessageRetentionPeriod: 1209600
      VisibilityTimeout: 180
      SqsManagedSseEnabled: true
      RedrivePolicy: {deadLetterTargetArn: !GetAtt ReportDeadLetters.Arn, maxReceiveCount: 30}

  ReportDeadLetters:
    Type: AWS::SQS::Queue
    Properties:
      FifoQueue: true
      MessageRetentionPeriod: 1209600
      SqsManagedSseEnabled: true

  ReporterFunction:
    Type: AWS::Serverless::Function
    Properties:
      Description: Tells the history and status services what happened
      CodeUri: functions/reporter
      VpcConfig: !If [InVpc, {SubnetIds: !Ref VpcSubnetIds, SecurityGroupIds: !Ref VpcSecurityGroupIds}, !Ref AWS::NoValue]
      Environment:
        Variables:
          SIGNING_SECRET: !Ref SigningSecret
          INTEGRATIONS_SECRET: !Ref IntegrationsSecret
          HISTORY_URL: !Ref HistoryUrl
          STATUS_URL: !Ref StatusUrl
          REPORT_QUEUE: !Ref ReportQueue
          REPORT_DEAD_LETTER_QUEUE: !Ref ReportDeadLetters
      Policies:
        - !Ref CallPolicy
        - !Ref VpcPolicy
        - Statement:
            - {Effect: Allow, Action: dynamodb:Query, Resource: !GetAtt LogTable.Arn}
            - {Effect: Allow, Action: sqs:SendMessage, Resource: !GetAtt ReportDeadLetters.Arn}
            - Effect: Allow
              Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:GetQueueAttributes, sqs:ChangeMessageVisibility]
              Resource: !GetAtt ReportQueue.Arn

  ReporterReports:
    Type: AWS::Lambda::EventSourceMapping
    Properties:
      FunctionName: !Ref ReporterFunction
      EventSourceArn: !GetAtt ReportQueue.Arn
      BatchSize: 10
      FunctionResponseTypes: [ReportBatchItemFailures]
      # A backlog must not take the concurrency that replies need, or flood a service that has just come back.
      ScalingConfig: {MaximumConcurrency: 20}

  CheckQueue:
    Type: AWS::SQS::Queue
    Properties:
      # Most replies are over by then, so most checks look once.
      DelaySeconds: 10
      VisibilityTimeout: 180
      SqsManagedSseEnabled: true
      RedrivePolicy: {deadLetterTargetArn: !GetAtt CheckDeadLetters.Arn, maxReceiveCount: 200}

  CheckDeadLetters:
    Type: AWS::SQS::Queue
    Properties:
      MessageRetentionPeriod: 1209600
      SqsManagedSseEnabled: true

  RecoverFunction:
    Type: AWS::Serverless::Function
    Properties:
      Description: Restarts stalled replies, runs timers, blanks erased items and measures the wait for a person
      CodeUri: functions/recover
      Layers:
        - !Ref BotLayer
      Environment:
        Variables:
          AGENT_URL: !Ref AgentUrl
          CHECK_QUEUE: !Ref CheckQueue
          CHANNELS_SECRET: !Ref ChannelsSecret
          CONNECTIONS_URL: !Sub https://${WebSocketApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}/live
          STATE_MACHINE: !Ref ReplyMachine
      Policies:
        - !Ref CommitPolicy
        - Statement:
            - {Effect: Allow, Action: dynamodb:BatchWriteItem, Resource: !GetAtt LogTable.Arn}
            - {Effect: Allow, Action: states:StartExecution, Resource: !Ref ReplyMachine}
            - Effect: Allow
              Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:GetQueueAttributes, sqs:ChangeMessageVisibility]
              Resource: !GetAtt CheckQueue.Arn
            - {Effect: Allow, Action: dynamodb:Query, Resource: !Sub "${DirectoryTable.Arn}/index/HandoverIndex"}
      Events:
        MeasureWait: {Type: Schedule, Properties: {Schedule: rate(5 minutes)}}

  RecoverChecks:
    Type: AWS::Lambda::EventSourceMapping
    Properties:
      FunctionName: !Ref RecoverFunction
      EventSourceArn: !GetAtt CheckQueue.Arn
      BatchSize: 10
      MaximumBatchingWindowInSeconds: 1
      FunctionResponseTypes: [ReportBatchItemFailures]

  # ---------------------------------------------------------------- Monitoring

  FunctionLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub /aws/lambda/${AWS::StackName}
      RetentionInDays: 30

  MachineLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub /aws/vendedlogs/states/${AWS::StackName}
      RetentionInDays: 30

  AccessLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub /aws/vendedlogs/apigateway/${AWS::StackName}
      RetentionInDays: 30

  # Not encrypted: alarms cannot publish under SNS's AWS-managed key, and they hold only names and numbers.
  AlarmTopic:
    Type: AWS::SNS::Topic

  AlarmSubscription:
    Type: AWS::SNS::Subscription
    Condition: HasAlarmEmail
    Properties: {TopicArn: !Ref AlarmTopic, Protocol: email, Endpoint: !Ref AlarmEmail}

  FallbacksAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The agent failed three times in five minutes, and customers got the fallback text.
      Namespace: Segue
      MetricName: fallback_count
      Dimensions: [{Name: service, Value: !Ref AWS::StackName}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 3
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  # An hour, so that a bot with few customers also learns that its key has expired.
  ModelFailuresAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Three calls to the language model failed within an hour.
      Namespace: Segue
      MetricName: model_failure_count
      Dimensions: [{Name: service, Value: !Ref AWS::StackName}]
      Statistic: Sum
      Period: 3600
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 3
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  FailedSendsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A message to a customer was given up on.
      Namespace: Segue
      MetricName: delivery_failure_count
      Dimensions: [{Name: service, Value: !Ref AWS::StackName}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  StalledRepliesAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Three replies in five minutes had to be started again.
      Namespace: Segue
      MetricName: stalled_reply_count
      Dimensions: [{Name: service, Value: !Ref AWS::StackName}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 3
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  LongWaitAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A conversation has been on the handover list for 15 minutes, and no person has answered it.
      Namespace: Segue
      MetricName: longest_wait_ms
      Dimensions: [{Name: service, Value: !Ref AWS::StackName}]
      Statistic: Maximum
      Period: 600
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 900000
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  ErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A function, a flow or an action logged an error.
      Namespace: Segue
      MetricName: error_count
      Dimensions: [{Name: service, Value: !Ref AWS::StackName}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  ApiErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The HTTP API answered 5xx three times in five minutes.
      Namespace: AWS/ApiGateway
      MetricName: 5xx
      Dimensions: [{Name: ApiId, Value: !Ref HttpApi}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 3
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  RecoverErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The function that restarts stalled replies is crashing or timing out.
      Namespace: AWS/Lambda
      MetricName: Errors
      Dimensions: [{Name: FunctionName, Value: !Ref RecoverFunction}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  RelayAgeAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Commits wait two minutes for the relay, which holds up reports, checks and the handover list.
      Namespace: AWS/Lambda
      MetricName: IteratorAge
      Dimensions: [{Name: FunctionName, Value: !Ref RelayFunction}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 120000
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  ReportAgeAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A report has waited ten minutes for the history or status service.
      Namespace: AWS/SQS
      MetricName: ApproximateAgeOfOldestMessage
      Dimensions: [{Name: QueueName, Value: !GetAtt ReportQueue.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 600
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  # SQS may leave a message that has been received three times out of the age above.
  HistoryDownAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Every call to the history service has failed for ten minutes.
      Namespace: Segue
      MetricName: history_report_success_rate
      Dimensions: [{Name: service, Value: !Ref AWS::StackName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 2
      ComparisonOperator: LessThanThreshold
      Threshold: 100
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  PullsBehindAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: WeChat customers' messages have waited five minutes to be fetched.
      Namespace: AWS/SQS
      MetricName: ApproximateAgeOfOldestMessage
      Dimensions: [{Name: QueueName, Value: !GetAtt PullQueue.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 300
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  ReportDeadLettersAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Reports were given up on. `segue redrive` sends them again.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt ReportDeadLetters.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  RelayDeadLettersAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The relay passed over commits. `segue replay` puts them through again.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt RelayDeadLetters.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  CheckDeadLettersAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A recovery check or the blanking of an erased conversation was given up on.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt CheckDeadLetters.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  Dashboard:
    Type: AWS::CloudWatch::Dashboard
    Properties:
      DashboardBody: !Sub |
        {"widgets": [
          {"type": "alarm", "width": 24, "height": 3, "properties": {"title": "Alarms", "alarms": [
            "${FallbacksAlarm.Arn}", "${FailedSendsAlarm.Arn}", "${StalledRepliesAlarm.Arn}", "${LongWaitAlarm.Arn}",
            "${ModelFailuresAlarm.Arn}", "${ErrorsAlarm.Arn}", "${ApiErrorsAlarm.Arn}", "${RecoverErrorsAlarm.Arn}",
            "${RelayAgeAlarm.Arn}", "${ReportAgeAlarm.Arn}", "${HistoryDownAlarm.Arn}",
            "${PullsBehindAlarm.Arn}", "${ReportDeadLettersAlarm.Arn}", "${RelayDeadLettersAlarm.Arn}", "${CheckDeadLettersAlarm.Arn}"]}},
          {"type": "text", "width": 24, "height": 1, "properties": {"markdown": "## Are customers being answered?"}},
          {"type": "metric", "width": 6, "height": 6, "properties": {
            "title": "Messages and replies", "region": "${AWS::Region}", "stat": "Sum", "period": 60, "metrics": [
              ["AWS/Lambda", "Invocations", "FunctionName", "${IngestFunction}", {"label": "messages posted"}],
              ["Segue", "time_to_first_segment_ms", "service", "${AWS::StackName}", {"stat": "SampleCount", "label": "replies begun"}],
              ["Segue", "bot_to_human_switch_count", "service", "${AWS::StackName}"]]}},
          {"type": "metric", "width": 6, "height": 6, "properties": {
            "title": "Not answered properly", "region": "${AWS::Region}", "stat": "Sum", "period": 60, "metrics": [
              ["Segue", "fallback_count", "service", "${AWS::StackName}"],
              ["Segue", "delivery_failure_count", "service", "${AWS::StackName}"],
              ["Segue", "stalled_reply_count", "service", "${AWS::StackName}"],
              ["Segue", "error_count", "service", "${AWS::StackName}"]]}},
          {"type": "metric", "width": 6, "height": 6, "properties": {
            "title": "Longest wait for a person", "region": "${AWS::Region}", "stat": "Maximum", "period": 300, "metrics": [
              ["Segue", "longest_wait_ms", "service", "${AWS::StackName}"]]}},
          {"type": "metric", "width": 6, "height": 6, "properties": {
            "title": "Interruptions", "region": "${AWS::Region}", "stat": "Sum", "period": 60, "metrics": [
              ["Segue", "interrupt_count", "service", "${AWS::StackName}"],
              ["Segue", "segment_drop_count", "service", "${AWS::StackName}"],
              ["Segue", "resend_request_count", "service", "${AWS::StackName}"]]}},
          {"type": "text", "width": 24, "height": 1, "properties": {"markdown": "## How fast?"}},
          {"type": "metric", "width": 6, "height": 6, "properties": {
            "title": "time_to_first_segment_ms", "region": "${AWS::Region}", "stat": "p50", "period": 60, "metrics": [
              ["Segue", "time_to_first_segment_ms", "service", "${AWS::StackName}", {"stat": "p50", "label": "p50"}],
              ["Segue", "time_to_first_segment_ms", "service", "${AWS::StackName}", {"stat": "p99", "label": "p99"}]]}},
          {"type": "metric", "width": 6, "height": 6, "properties": {
            "title": "agent_latency_ms", "region": "${AWS::Region}", "stat": "p50", "period": 60, "metrics": [
              ["Segue", "agent_latency_ms", "service", "${AWS::StackName}", {"stat": "p50", "label": "p50"}],
              ["Segue", "agent_latency_ms", "service", "${AWS::StackName}", {"stat": "p99", "label": "p99"}]]}},
          {"type": "metric", "width": 6, "height": 6, "properties": {
            "title": "segment_send_latency_ms", "region": "${AWS::Region}", "stat": "p50", "period": 60, "metrics": [
              ["Segue", "segment_send_latency_ms", "service", "${AWS::StackName}", {"stat": "p50", "label": "p50"}],
              ["Segue", "segment_send_latency_ms", "service", "${AWS::StackName}", {"stat": "p99", "label": "p99"}]]}},
          {"type": "metric", "width": 6, "height": 6, "properties": {
            "title": "pause_error_ms", "region": "${AWS::Region}", "stat": "p50", "period": 60, "metrics": [
              ["Segue", "pause_error_ms", "service", "${AWS::StackName}", {"stat": "p50", "label": "p50"}],
              ["Segue", "pause_error_ms", "service", "${AWS::StackName}", {"stat": "p99", "label": "p99"}]]}},
          {"type": "text", "width": 24, "height": 1, "properties": {"markdown": "## How is the language model doing?"}},
          {"type": "metric", "width": 6, "height": 6, "properties": {
            "title": "Model calls", "region": "${AWS::Region}", "stat": "Sum", "period": 60, "metrics": [
              ["Segue", "model_call_count", "service", "${AWS::StackName}"],
              ["Segue", "model_failure_count", "service", "${AWS::StackName}"],
              ["Segue", "model_estimated_call_count", "service", "${AWS::StackName}"]]}},
          {"type": "metric", "width": 6, "height": 6, "properties": {
            "title": "Tokens", "region": "${AWS::Region}", "stat": "Sum", "period": 60, "metrics": [
              ["Segue", "model_input_token_count", "service", "${AWS::StackName}"],
              ["Segue", "model_output_token_count", "service", "${AWS::StackName}"]]}},
          {"type": "metric", "width": 6, "height": 6, "properties": {
            "title": "model_first_text_ms", "region": "${AWS::Region}", "stat": "p50", "period": 60, "metrics": [
              ["Segue", "model_first_text_ms", "service", "${AWS::StackName}", {"stat": "p50", "label": "p50"}],
              ["Segue", "model_first_text_ms", "service", "${AWS::StackName}", {"stat": "p99", "label": "p99"}]]}},
          {"type": "metric", "width": 6, "height": 6, "properties": {
            "title": "model_latency_ms", "region": "${AWS::Region}", "stat": "p50", "period": 60, "metrics": [
              ["Segue", "model_latency_ms", "service", "${AWS::StackName}", {"stat": "p50", "label": "p50"}],
              ["Segue", "model_latency_ms", "service", "${AWS::StackName}", {"stat": "p99", "label": "p99"}]]}},
          {"type": "text", "width": 24, "height": 1, "properties": {"markdown": "## Is anything stuck?"}},
          {"type": "metric", "width": 8, "height": 6, "properties": {
            "title": "history_report_success_rate", "region": "${AWS::Region}", "stat": "Average", "period": 60, "metrics": [
              ["Segue", "history_report_success_rate", "service", "${AWS::StackName}"]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {
            "title": "Waiting", "region": "${AWS::Region}", "stat": "Maximum", "period": 60, "metrics": [
              ["AWS/SQS", "ApproximateAgeOfOldestMessage", "QueueName", "${ReportQueue.QueueName}", {"label": "oldest report (s)"}],
              ["AWS/Lambda", "IteratorAge", "FunctionName", "${RelayFunction}", {"label": "relay (ms)", "yAxis": "right"}]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {
            "title": "Dead letters", "region": "${AWS::Region}", "stat": "Maximum", "period": 60, "metrics": [
              ["AWS/SQS", "ApproximateNumberOfMessagesVisible", "QueueName", "${ReportDeadLetters.QueueName}", {"label": "report"}],
              ["AWS/SQS", "ApproximateNumberOfMessagesVisible", "QueueName", "${RelayDeadLetters.QueueName}", {"label": "relay"}],
              ["AWS/SQS", "ApproximateNumberOfMessagesVisible", "QueueName", "${CheckDeadLetters.QueueName}", {"label": "check"}]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {
            "title": "Failed calls and executions", "region": "${AWS::Region}", "stat": "Sum", "period": 60, "metrics": [
              ["AWS/ApiGateway", "5xx", "ApiId", "${HttpApi}"],
              ["AWS/ApiGateway", "4xx", "ApiId", "${HttpApi}"],
              ["AWS/States", "ExecutionsFailed", "StateMachineArn", "${ReplyMachine}"],
              ["AWS/States", "ExecutionsTimedOut", "StateMachineArn", "${ReplyMachine}"]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {
            "title": "Crashes and time-outs", "region": "${AWS::Region}", "stat": "Sum", "period": 60, "metrics": [
              ["AWS/Lambda", "Errors", "FunctionName", "${IngestFunction}", {"label": "ingest"}],
              ["AWS/Lambda", "Errors", "FunctionName", "${ReplyFunction}", {"label": "reply"}],
              ["AWS/Lambda", "Errors", "FunctionName", "${ApiFunction}", {"label": "api"}],
              ["AWS/Lambda", "Errors", "FunctionName", "${MessengersFunction}", {"label": "messengers"}],
              ["AWS/Lambda", "Errors", "FunctionName", "${SocketFunction}", {"label": "socket"}],
              ["AWS/Lambda", "Errors", "FunctionName", "${ConsoleFunction}", {"label": "console"}],
              ["AWS/Lambda", "Errors", "FunctionName", "${RelayFunction}", {"label": "relay"}],
              ["AWS/Lambda", "Errors", "FunctionName", "${ReporterFunction}", {"label": "reporter"}],
              ["AWS/Lambda", "Errors", "FunctionName", "${RecoverFunction}", {"label": "recover"}]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {
            "title": "Throttles", "region": "${AWS::Region}", "stat": "Sum", "period": 60, "metrics": [
              ["AWS/Lambda", "Throttles", "FunctionName", "${IngestFunction}", {"label": "ingest"}],
              ["AWS/Lambda", "Throttles", "FunctionName", "${ReplyFunction}", {"label": "reply"}],
              ["AWS/Lambda", "Throttles", "FunctionName", "${ApiFunction}", {"label": "api"}]]}},
          {"type": "log", "width": 24, "height": 6, "properties": {"title": "Warnings and errors", "region": "${AWS::Region}",
            "query": "SOURCE '${FunctionLogs}' | filter level in ['WARNING', 'ERROR']\n| stats count(*) as times by level, message, error, reason\n| sort times desc"}}
        ]}

Outputs:
  ApiUrl:
    Description: The HTTP API. The console is at this address too.
    Value: !Sub https://${HttpApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}
  ApiKeyCommand:
    Description: Prints the API key
    Value: !Sub aws secretsmanager get-secret-value --region ${AWS::Region} --secret-id ${ApiKeySecret} --query SecretString --output text
  SigningSecretCommand:
    Description: Prints the signing secret; your services put whsec_ before it
    Value: !Sub aws secretsmanager get-secret-value --region ${AWS::Region} --secret-id ${SigningSecret} --query SecretString --output text
  IntegrationsSecretArn:
    Description: Where your services' headers and your actions' values go
    Value: !Ref IntegrationsSecret
  ChannelsSecretArn:
    Description: Where the messengers' credentials go
    Value: !Ref ChannelsSecret
  ApiKeySecretArn:
    Description: The secret to change when you rotate the API key
    Value: !Ref ApiKeySecret
  SigningSecretArn:
    Description: The secret to change when you rotate the signing secret
    Value: !Ref SigningSecret
  DashboardUrl:
    Description: Shows whether customers are being answered, how fast, and whether anything is stuck
    Value: !Sub https://console.aws.amazon.com/cloudwatch/home?region=${AWS::Region}#dashboards:name=${Dashboard}
  AlarmTopicArn:
    Description: Subscribe your pager or chat to this
    Value: !Ref AlarmTopic
