"""The arguments of `provider "aws"`, as versions 3.0 to 6.46 have them, and what the sandbox does to them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from trueup.config.schema import Field, Nested, Schema
from trueup.environment import Environment
from trueup.values.model import List, Object, Set
from trueup.values.types import BOOL, NUMBER, STRING, ListType, MapType, ObjectType, SetType, Type

_SERVICES = """
accessanalyzer account acm acmpca amg amp amplify apigateway apigatewayv2 appautoscaling appconfig appfabric
appflow appintegrations appintegrationsservice applicationautoscaling applicationinsights applicationsignals
appmesh appregistry apprunner appstream appsync arcregionswitch arczonalshift athena auditmanager
autoscaling autoscalingplans backup batch bcmdataexports beanstalk bedrock bedrockagent bedrockagentcore
billing budgets ce chatbot chime chimesdkmediapipelines chimesdkvoice cleanrooms cloud9 cloudcontrol
cloudcontrolapi cloudformation cloudfront cloudfrontkeyvaluestore cloudhsm cloudhsmv2 cloudsearch cloudtrail
cloudwatch cloudwatchevents cloudwatchevidently cloudwatchlog cloudwatchlogs
cloudwatchobservabilityaccessmanager cloudwatchrum codeartifact codebuild codecatalyst codecommit
codeconnections codedeploy codeguruprofiler codegurureviewer codepipeline codestarconnections
codestarnotifications cognitoidentity cognitoidentityprovider cognitoidp comprehend computeoptimizer config
configservice connect connectcases controltower costandusagereportservice costexplorer costoptimizationhub
cur customerprofiles databasemigration databasemigrationservice databrew dataexchange datapipeline datasync
datazone dax deploy detective devicefarm devopsagent devopsguru directconnect directoryservice dlm dms docdb
docdbelastic drs ds dsql dynamodb ec2 ecr ecrpublic ecs efs eks elasticache elasticbeanstalk
elasticloadbalancing elasticloadbalancingv2 elasticsearch elasticsearchservice elastictranscoder elb elbv2
emr emrcontainers emrserverless es eventbridge events evidently evs finspace firehose fis fms fsx gamelift
glacier globalaccelerator glue gluedatabrew grafana greengrass groundstation guardduty healthlake iam
identitystore imagebuilder inspector inspector2 inspectorv2 internetmonitor invoicing iot ivs ivschat kafka
kafkaconnect kendra keyspaces kinesis kinesisanalytics kinesisanalyticsv2 kinesisvideo kms lakeformation
lambda launchwizard lex lexmodelbuilding lexmodelbuildingservice lexmodels lexmodelsv2 lexv2models
licensemanager lightsail location locationservice logs m2 macie2 managedgrafana mediaconnect mediaconvert
medialive mediapackage mediapackagev2 mediapackagevod mediastore memorydb mgn mpa mq msk mwaa mwaaserverless
neptune neptunegraph networkfirewall networkflowmonitor networkmanager networkmonitor notifications
notificationscontacts oam observabilityadmin odb opensearch opensearchingestion opensearchserverless
opensearchservice organizations osis outposts paymentcryptography pcaconnectorad pcs pinpoint
pinpointsmsvoicev2 pipes polly pricing prometheus prometheusservice qbusiness qldb quicksight ram rbin rds
rdsdata rdsdataservice recyclebin redshift redshiftdata redshiftdataapiservice redshiftserverless
rekognition resiliencehub resourceexplorer2 resourcegroups resourcegroupstagging resourcegroupstaggingapi
rolesanywhere route53 route53domains route53profiles route53recoverycontrolconfig route53recoveryreadiness
route53resolver rum s3 s3api s3control s3files s3outposts s3tables s3vectors sagemaker savingsplans
scheduler schemas secretsmanager securityhub securitylake serverlessapplicationrepository serverlessapprepo
serverlessrepo servicecatalog servicecatalogappregistry servicediscovery servicequotas ses sesv2 sfn shield
signer sns sqs ssm ssmcontacts ssmincidents ssmquicksetup ssmsap sso ssoadmin stepfunctions storagegateway
sts swf synthetics taxsettings timestreaminfluxdb timestreamquery timestreamwrite transcribe
transcribeservice transfer uxc verifiedpermissions vpclattice waf wafregional wafv2 wellarchitected workmail
workspaces workspacesweb xray
"""
_FORMER_SERVICES = """
alexaforbusiness amplifybackend amplifyuibuilder apigatewaymanagementapi appconfigdata applicationcostprofiler
applicationdiscovery applicationdiscoveryservice augmentedairuntime backupgateway billingconductor braket
chimesdkidentity chimesdkmeetings chimesdkmessaging clouddirectory cloudsearchdomain codestar cognitosync
comprehendmedical connectcontactlens connectparticipant connectwisdomservice discovery dynamodbstreams ebs
ec2instanceconnect elasticinference finspacedata forecast forecastquery forecastqueryservice forecastservice
frauddetector greengrassv2 health honeycode iot1clickdevices iot1clickdevicesservice iot1clickprojects
iotanalytics iotdata iotdataplane iotdeviceadvisor iotevents ioteventsdata iotfleethub iotjobsdata
iotjobsdataplane iotsecuretunneling iotsitewise iotthingsgraph iottwinmaker iotwireless
kinesisvideoarchivedmedia kinesisvideomedia kinesisvideosignaling kinesisvideosignalingchannels lexruntime
lexruntimeservice lexruntimev2 lexv2runtime lookoutequipment lookoutforvision lookoutmetrics lookoutvision
machinelearning macie managedblockchain marketplacecatalog marketplacecommerceanalytics marketplaceentitlement
marketplaceentitlementservice marketplacemetering mediastoredata mediatailor meteringmarketplace mgh
migrationhub migrationhubconfig migrationhubrefactorspaces migrationhubstrategy
migrationhubstrategyrecommendations mobile mobileanalytics mturk nimble nimblestudio opsworks opsworkscm
panorama personalize personalizeevents personalizeruntime pi pinpointemail pinpointsmsvoice proton qldbsession
robomaker route53recoverycluster sagemakera2iruntime sagemakeredge sagemakeredgemanager
sagemakerfeaturestoreruntime sagemakerruntime sdb set simpledb sms snowball snowdevicemanagement ssooidc
support textract transcribestreaming transcribestreamingservice translate voiceid wisdom workdocs worklink
workmailmessageflow
"""


def optional(type: Type, names: str) -> dict[str, Field]:
    return dict.fromkeys(names.split(), Field(type, optional=True))


_ROLE = optional(STRING, "duration policy role_arn session_name") | optional(SetType(STRING), "policy_arns")
ASSUME_ROLE = Schema(
    _ROLE
    | optional(STRING, "external_id source_identity")
    | optional(MapType(STRING), "tags")
    | optional(SetType(STRING), "transitive_tag_keys")
)
WEB_IDENTITY = Schema(_ROLE | optional(STRING, "web_identity_token web_identity_token_file"))

# Version 5 dropped these.
_FORMER_ROLE = optional(NUMBER, "duration_seconds")
_FORMER = optional(STRING, "shared_credentials_file") | optional(
    BOOL, "s3_force_path_style skip_get_ec2_platforms"
)

PROVIDER_SCHEMA = Schema(
    _FORMER
    | optional(
        STRING,
        """access_key custom_ca_bundle ec2_metadata_service_endpoint ec2_metadata_service_endpoint_mode
        http_proxy https_proxy no_proxy profile region retry_mode s3_us_east_1_regional_endpoint secret_key
        skip_metadata_api_check sts_region tag_policy_compliance token""",
    )
    | optional(
        BOOL,
        """insecure s3_use_path_style skip_credentials_validation skip_region_validation
        skip_requesting_account_id use_dualstack_endpoint use_fips_endpoint""",
    )
    | optional(NUMBER, "max_retries token_bucket_rate_limiter_capacity")
    | optional(SetType(STRING), "allowed_account_ids forbidden_account_ids")
    | optional(ListType(STRING), "shared_config_files shared_credentials_files user_agent"),
    {
        "assume_role": Nested(Schema(_FORMER_ROLE | dict(ASSUME_ROLE.fields)), "list"),
        "assume_role_with_web_identity": Nested(WEB_IDENTITY, "list", max_items=1),
        "default_tags": Nested(Schema(optional(MapType(STRING), "tags")), "list", max_items=1),
        "endpoints": Nested(Schema(optional(STRING, _SERVICES + _FORMER_SERVICES)), "set"),
        "ignore_tags": Nested(Schema(optional(SetType(STRING), "key_prefixes keys")), "list", max_items=1),
    },
)

# All else is dropped in the sandbox, so an argument that a newer provider adds cannot lead out of it.
_HARMLESS = frozenset({"default_tags", "ignore_tags", "max_retries", "region", "retry_mode", "user_agent"})


def given_region(settings: Mapping[str, Any], environment: Environment) -> str:
    """botocore ignores AWS_REGION, which the provider reads."""
    return settings.get("region") or environment.first("AWS_REGION", "AWS_DEFAULT_REGION")


def in_present_terms(settings: Mapping[str, Any]) -> dict[str, Any]:
    """With each former argument's value under the name that took its place."""
    present = dict(settings)
    if file := settings.get("shared_credentials_file"):
        present["shared_credentials_files"] = settings.get("shared_credentials_files") or [file]
    present["assume_role"] = [
        {**role, "duration": role.get("duration") or f"{seconds}s"}
        if (seconds := role.get("duration_seconds"))
        else role
        for role in settings.get("assume_role") or ()
    ]
    return present


def sandboxed(config: Object, environment: Environment) -> Object:
    """In the sandbox, the configuration with dummy keys and no way to any other account or endpoint."""
    if not environment.sandbox:
        return config
    changes: dict[str, object] = dict.fromkeys(config.keys() - _HARMLESS)
    for name in changes.keys() & PROVIDER_SCHEMA.blocks.keys():
        type = config.type.attributes[name]
        if isinstance(type, ListType | SetType):
            changes[name] = (List if isinstance(type, ListType) else Set)((), type.element)
    inside = {
        "access_key": "sandbox",
        "secret_key": "sandbox",
        "region": config.get("region") or environment.first("AWS_REGION") or "us-east-1",
        "s3_use_path_style" if "s3_use_path_style" in config else "s3_force_path_style": True,
    }
    return config.replace(changes | {name: value for name, value in inside.items() if name in config})


def with_endpoints(config: Object, url: str) -> Object:
    """The configuration with this endpoint for every service that its schema names."""
    type = config.type.attributes["endpoints"]
    assert isinstance(type, SetType) and isinstance(type.element, ObjectType)
    block = Object(dict.fromkeys(type.element.attributes, url), type.element)
    return config.replace({"endpoints": Set([block], type.element)})
