"use strict";var __create=Object.create;var __defProp=Object.defineProperty;var __getOwnPropDesc=Object.getOwnPropertyDescriptor;var __getOwnPropNames=Object.getOwnPropertyNames;var __getProtoOf=Object.getPrototypeOf,__hasOwnProp=Object.prototype.hasOwnProperty;var __esm=(fn,res,err)=>function(){if(err)throw err[0];try{return fn&&(res=(0,fn[__getOwnPropNames(fn)[0]])(fn=0)),res}catch(e){throw err=[e],e}};var __commonJS=(cb,mod)=>function(){try{return mod||(0,cb[__getOwnPropNames(cb)[0]])((mod={exports:{}}).exports,mod),mod.exports}catch(e){throw mod=0,e}};var __export=(target,all)=>{for(var name in all)__defProp(target,name,{get:all[name],enumerable:!0})},__copyProps=(to,from,except,desc)=>{if(from&&typeof from=="object"||typeof from=="function")for(let key of __getOwnPropNames(
from))!__hasOwnProp.call(to,key)&&key!==except&&__defProp(to,key,{get:()=>from[key],enumerable:!(desc=__getOwnPropDesc(from,key))||desc.enumerable});return to};var __toESM=(mod,isNodeMode,target)=>(target=mod!=null?__create(__getProtoOf(mod)):{},__copyProps(isNodeMode||!mod||!mod.__esModule?__defProp(target,"default",{value:mod,enumerable:!0}):target,mod)),__toCommonJS=mod=>__copyProps(
__defProp({},"__esModule",{value:!0}),mod);var init_define_EMBEDDED_CONSOLE=__esm({"<define:EMBEDDED_CONSOLE>"(){}});var define_EMBEDDED_FILES_default,init_define_EMBEDDED_FILES=__esm({"<define:EMBEDDED_FILES>"(){define_EMBEDDED_FILES_default={manifest:'{"version":"0.2.0"}',providerRelease:`{
  "version": "0.2.1",
  "sha256": "a952dcadcb5c20a052bb2a29a8acb60ac4518e6635e9b34d8a04c8d5298353bd"
}
`,providerBundle:`#!/bin/sh
':' //; unset NODE_OPTIONS; folder=\${0%/*}; executable=$folder/../\${folder##*/}.bin; [ -x "$executable" ] && exec "$executable"; node=\${SUBLET_NODE:-node}; command -v "$node" >/dev/null && exec "$node\
" --v8-pool-size=1 "$0"; command -v terraform-provider-sublet >/dev/null && exec terraform-provider-sublet; echo 'The Sublet provider needs node (20.19 or later) on PATH, or in SUBLET_NODE if that is \
set, or its single executable: see sublet terraform install --help.'; exit 1
"use strict";var __create=Object.create;var __defProp=Object.defineProperty;var __getOwnPropDesc=Object.getOwnPropertyDescriptor;var __getOwnPropNames=Object.getOwnPropertyNames;var __getProtoOf=Objec\
t.getPrototypeOf,__hasOwnProp=Object.prototype.hasOwnProperty;var __esm=(fn,res,err)=>function(){if(err)throw err[0];try{return fn&&(res=(0,fn[__getOwnPropNames(fn)[0]])(fn=0)),res}catch(e){throw err=\
[e],e}};var __export=(target,all)=>{for(var name in all)__defProp(target,name,{get:all[name],enumerable:!0})},__copyProps=(to,from,except,desc)=>{if(from&&typeof from=="object"||typeof from=="function\
")for(let key of __getOwnPropNames(
from))!__hasOwnProp.call(to,key)&&key!==except&&__defProp(to,key,{get:()=>from[key],enumerable:!(desc=__getOwnPropDesc(from,key))||desc.enumerable});return to};var __toESM=(mod,isNodeMode,target)=>(ta\
rget=mod!=null?__create(__getProtoOf(mod)):{},__copyProps(isNodeMode||!mod||!mod.__esModule?__defProp(target,"default",{value:mod,enumerable:!0}):target,mod));function parseDurationMs(text){let counts\
=DURATION.exec(text)?.slice(1);return counts&&UNITS_MS.reduce((sum,unitMs,unit)=>sum+Number(counts[unit]??0)*unitMs,0)}function parseDurationSeconds(text){let ms=parseDurationMs(
text);return ms===void 0?void 0:ms/1e3}var DURATION,UNITS_MS,init_duration=__esm({"src/util/duration.ts"(){"use strict";DURATION=/^(?=.)(?:(\\d+)d)?(?:(\\d+)h)?(?:(\\d+)m)?(?:(\\d+)s)?(?:(\\d+)ms)?$/,UNITS\
_MS=
[864e5,36e5,6e4,1e3,1]}});function hasCode(error,...codes){return error instanceof SubletError&&codes.includes(error.code)}var SubletError,init_errors=__esm({"src/client/errors.ts"(){"use strict";Subl\
etError=class extends Error{name="\\
SubletError";code;status;reason;requestId;holder;constructor(code,message,details={}){super(message),this.code=code,this.status=details.status,this.reason=details.reason,this.requestId=details.request\
Id,
this.holder=details.holder}}}});function invalidSettings(message){return new SubletError("invalid_settings",message)}function readSettingsFile(path,purpose){try{return(0,import_node_fs.readFileSync)(p\
ath,"utf8")}catch(error){throw invalidSettings(
\`Cannot read the \${purpose} \${path} (\${error.code}).\`)}}function parseAddress(text){let url=URL.canParse(text)?new URL(text):void 0;return url&&/^https?:$/.test(url.protocol)&&!url.username&&!url.pass\
word&&
!url.search&&!url.hash?url.href.replace(/\\/+$/,""):void 0}function addressOf(text){let address=parseAddress(text);if(address!==void 0)return address;throw invalidSettings(\`The broker's address (SUBLET\
\\
_ADDR) must be \${ADDRESS_FORM}.\`)}function caOf(path){let pem=readSettingsFile(path,"CA certificate file");if(pem.includes("-----BEGIN CERTIFICATE-----"))return pem;throw invalidSettings(\`The CA certi\
\\
ficate file \${path} holds no PEM certificate.\`)}function resolveSettings(options){let env=options.env??process.env,caCertFile=options.caCertFile??env.SUBLET_CACERT,retrySeconds=options.retryTimeoutSec\
onds??
parseDurationSeconds(env.SUBLET_RETRY_TIMEOUT||"60s");if(retrySeconds===void 0||!(retrySeconds>=0))throw invalidSettings("The retry timeout (SUBLET_RETRY_TIMEOUT) must be a duration such as 30s or 5m.\
");
return{address:addressOf(options.address??(env.SUBLET_ADDR||"http://127.0.0.1:8420")),ca:caCertFile?caOf(caCertFile):void 0,retryTimeoutMs:retrySeconds*1e3,firstContactMs:options.retryTimeoutSeconds!=\
=
void 0||env.SUBLET_RETRY_TIMEOUT?retrySeconds*1e3:1e4}}var import_node_fs,ADDRESS_FORM,init_settings=__esm({"src/client/settings.ts"(){"use strict";import_node_fs=require("node:fs");init_duration();in\
it_errors();
ADDRESS_FORM="a URL such as https://sublet.example.com:8420"}});function tlsFailureOf(code){return/CERT|SELF_SIGNED|UNABLE_TO/.test(code)?"certificate":/ERR_SSL|EPROTO/.test(code)?"protocol":void 0}va\
r init_network=__esm({"src/util/network.ts"(){"use strict"}});function parseObject(text){try{let value=JSON.parse(text);return typeof value=="object"&&value!==null?value:void 0}catch{return}}function \
isProblem(body){return body!==void 0&&"code"in body&&typeof body.
code=="string"&&"detail"in body}var import_node_http,import_node_https,MAX_REPLY_BYTES,Http,init_http=__esm({"src/client/http.ts"(){"use strict";import_node_http=__toESM(require("node:http"),1),import\
_node_https=
__toESM(require("node:https"),1);init_network();init_errors();MAX_REPLY_BYTES=16*1024*1024;Http=class{#address;#protocol;#agent;constructor({address,ca}){this.#address=address,this.#protocol=address.s\
tartsWith(
"https:")?import_node_https.default:import_node_http.default,this.#agent=new this.#protocol.Agent({keepAlive:!0,ca})}async send(call){let[status,text]=await this.#exchange(call).catch(error=>{throw ca\
ll.
signal?.throwIfAborted(),this.#networkError(error)}),body=parseObject(text);if(status>=200&&status<300&&body)return body;if(isProblem(body)){let{code,detail,reason,holder,request_id:requestId}=body,me\
ssage2=code===
"role_not_allowed"?\`\${detail} (request \${requestId})\`:detail;throw new SubletError(code,message2,{status,reason,requestId,holder})}let message=\`\${this.#address} answered \${status}, but not as a Sublet\
\\
 broker does. Check the address.\`;throw new SubletError("unexpected_reply",message,{status})}close(){this.#agent.destroy()}#exchange({method:method2,path,token,body,idempotencyKey,joined,timeoutMs,sig\
nal}){
let headers={authorization:\`Bearer \${token}\`,...body!==void 0&&{"content-type":"application/json"},...idempotencyKey&&{"idempotency-key":idempotencyKey},...joined&&{"sublet-joined":"true"}};return new\
 Promise(
(resolve,reject)=>{let request=this.#protocol.request(this.#address+path,{method:method2,headers,signal,agent:this.#agent}),fail2=code=>{request.destroy(Object.assign(new Error(code),{code}))},timer=s\
etTimeout(
()=>fail2(\`no answer within \${timeoutMs/1e3} s\`),timeoutMs);request.on("close",()=>clearTimeout(timer)),request.on("error",reject),request.on("response",response=>{let chunks=[],size=0;response.on("da\
\\
ta",chunk=>{size+=chunk.length,size>MAX_REPLY_BYTES?fail2("a reply of more than 16 MiB"):chunks.push(chunk)}),response.on("error",reject),response.on("end",()=>resolve([response.statusCode??0,Buffer.c\
oncat(
chunks).toString()]))}),request.end(body===void 0?void 0:JSON.stringify(body))})}#networkError(error){let code=error.code??"unknown error";if(tlsFailureOf(code)){let remedy="Check http against https i\
\\
n the address, and name its CA in SUBLET_CACERT.";return new SubletError("tls_failed",\`No TLS connection to \${this.#address} (\${code}). \${remedy}\`)}return new SubletError("unreachable",\`Cannot reach t\
\\
he broker at \${this.#address} (\${code}). Check SUBLET_ADDR.\`)}}}});function mayPass(error){return error instanceof SubletError?error.code==="unexpected_reply"?[429,502,503,504].includes(error.status??\
0):error.status===503||["unreachable","open_in_progress","unknown_s\\
igning_key","rate_limited"].includes(error.code):!1}async function retrying(timeoutMs,signal,call){let startedAt=performance.now();for(let delayMs=FIRST_DELAY_MS;;delayMs=Math.min(delayMs*2,MAX_DELAY_\
MS)){
try{return await call()}catch(error){let limitMs=hasCode(error,"open_in_progress")?Math.max(timeoutMs,SLOW_OPEN_PATIENCE_MS):timeoutMs;if(!mayPass(error)||performance.now()-startedAt>=limitMs)throw er\
ror}
await(0,import_promises.setTimeout)(delayMs*(.5+Math.random()/2),void 0,{signal}).catch(()=>signal?.throwIfAborted())}}function unlessAborted(work,signal){return signal?new Promise((resolve,reject)=>{\

let onAbort=()=>reject(signal.reason);signal.aborted&&onAbort(),signal.addEventListener("abort",onAbort,{once:!0}),work.then(resolve,reject).finally(()=>signal.removeEventListener("abort",onAbort))}):\

work}var import_promises,FIRST_DELAY_MS,MAX_DELAY_MS,SLOW_OPEN_PATIENCE_MS,init_retry=__esm({"src/client/retry.ts"(){"use strict";import_promises=require("node:timers/promises");init_errors();FIRST_DE\
LAY_MS=
100,MAX_DELAY_MS=1e3,SLOW_OPEN_PATIENCE_MS=3*6e4}});async function fromGitHub(requestUrl,token,audience,signal){if(!URL.canParse(requestUrl))throw invalidSettings("ACTIONS_ID_TOKEN_REQUEST_URL is not \
a URL.");let url=new URL(requestUrl),path=\`\${url.pathname}\${url.
search}\${url.search?"&":"?"}audience=\${encodeURIComponent(audience)}\`,http2=new Http({address:url.origin,ca:void 0});try{let call={method:"GET",path,token,timeoutMs:TIMEOUT_MS,signal},{value}=await re\
trying(
TIMEOUT_MS,signal,()=>http2.send(call));return typeof value=="string"?value:""}catch(error){throw error instanceof SubletError?invalidSettings(\`GitHub gave the job no identity token (\${error.status??e\
rror.
code} from \${url.origin}).\`):error}finally{http2.close()}}async function fromBuildkite(env,audience,signal){let{execFile}=await import("node:child_process"),args=["oidc","request-token","--audience",a\
udience,
"--claim","organization_id,pipeline_id"];return new Promise((resolve,reject)=>{execFile("buildkite-agent",args,{env,signal,timeout:3*TIMEOUT_MS},(error,stdout)=>{error?reject(invalidSettings(\`"buildki\
\\
te-agent oidc request-token" failed (\${error.code??error.signal}).\`)):resolve(stdout)})})}async function findCiToken(env,audience,signal){let{ACTIONS_ID_TOKEN_REQUEST_URL:url,ACTIONS_ID_TOKEN_REQUEST_\
TOKEN:token}=env;
if(url&&token)return{text:await fromGitHub(url,token,audience,signal),source:"GitHub"};let workload=env.TFC_WORKLOAD_IDENTITY_TOKEN_SUBLET||env.TFC_WORKLOAD_IDENTITY_TOKEN;if(workload)return{text:work\
load,
source:"HCP Terraform"};if(env.BUILDKITE)return{text:await fromBuildkite(env,audience,signal),source:"Buildkite"}}function ciRemedy(env){return env.GITHUB_ACTIONS?' Or give the job the permission "id-\
\\
token: write".':env.TFC_RUN_ID?" Or set the workspace's variable TFC_WORKLOAD_IDENTITY_AUDIENCE_SUBLET to the broker's address.":env.GITLAB_CI?\` On GitLab, declare SUBLET_TOKEN under the job's "id_tok\
\\
ens".\`:""}var TIMEOUT_MS,init_ci_token=__esm({"src/client/ci-token.ts"(){"use strict";init_errors();init_http();init_retry();init_settings();TIMEOUT_MS=1e4}});function checkedToken(text,source){let to\
ken=text.trim();if(token==="")throw invalidSettings(\`The token from \${source} is empty.\`);if(token.length<=MAX_TOKEN_LENGTH&&/^[!-~]+$/.test(token))return token;
throw invalidSettings(\`The token from \${source} must be one word of at most \${MAX_TOKEN_LENGTH} ASCII characters.\`)}async function runTokenCommand(command,env,signal){let{exec}=await import("node:chil\
d_process");
return new Promise((resolve,reject)=>{exec(command,{env,signal,timeout:COMMAND_TIMEOUT_MS,maxBuffer:65536},(error,stdout)=>{if(!error)return resolve(stdout);let how=error.killed?\`ran for more than \${C\
OMMAND_TIMEOUT_MS/
1e3} s\`:\`failed (\${error.code??error.signal})\`;reject(invalidSettings(\`SUBLET_TOKEN_COMMAND \${how}. Run it by itself to see why.\`))}).stdin?.end()})}async function identityTokenFor({token,env=process.\

env,signal},{address}){if(token!==void 0)return checkedToken(token,"the token option");let[variable,...others]=IDENTITY_VARIABLES.filter(name=>env[name]);if(variable===void 0){let found=await findCiTo\
ken(
env,env.SUBLET_AUDIENCE||address,signal);if(found)return checkedToken(found.text,found.source);throw invalidSettings(\`There is no token. Set one of \${IDENTITY_VARIABLES.join(", ")}.\${ciRemedy(env)}\`)}\

if(others.length>0)throw invalidSettings(\`\${[variable,...others].join(" and ")} are set. Set only one of them.\`);let value=env[variable]??"";switch(variable){case"SUBLET_TOKEN":return checkedToken(val\
ue,
variable);case"SUBLET_TOKEN_FILE":return checkedToken(readSettingsFile(value,"token file"),variable);case"SUBLET_TOKEN_COMMAND":return checkedToken(await runTokenCommand(value,env,signal),variable)}}v\
ar IDENTITY_VARIABLES,
COMMAND_TIMEOUT_MS,MAX_TOKEN_LENGTH,init_identity_token=__esm({"src/client/identity-token.ts"(){"use strict";init_ci_token();init_settings();IDENTITY_VARIABLES=["SUBLET_TOKEN","SUBLET_TOKEN_FILE","SUB\
\\
LET_TOKEN_COMMAND"],COMMAND_TIMEOUT_MS=3e4,MAX_TOKEN_LENGTH=16*1024}});var Holdings,init_holdings=__esm({"src/client/holdings.ts"(){"use strict";Holdings=class{#leases=new Map;#listeners;constructor(l\
isteners){this.#listeners=listeners}add({id,role,max_expires_at:maxExpiresAt}){
this.#leases.set(id,{role,maxExpiresAt,settled:!1})}has(id){return this.#leases.has(id)}held(){return[...this.#leases].filter(([,holding2])=>!holding2.settled).map(([id])=>id)}nextLossAt(now){let time\
s=[
...this.#leases.values()].map(({settled,maxExpiresAt})=>settled?NaN:Date.parse(maxExpiresAt??""));return Math.min(...times.filter(time=>time>now))}settle({id,lost,reason}){let holding2=this.#leases.ge\
t(
id);lost?this.lose(id,reason??"expired"):holding2&&(holding2.settled=!0)}lose(id,reason){let holding2=this.#leases.get(id);!holding2||holding2.settled||(holding2.settled=!0,this.#listeners.onLost?.({i\
d,
role:holding2.role,reason}))}review(heartbeat,expected){for(let{id,reason}of heartbeat.lost_leases)this.lose(id,reason);for(let id of expected)heartbeat.active_leases.includes(id)||this.lose(id,"unkno\
\\
wn_to_broker");for(let lease of heartbeat.expiring_leases){let holding2=this.#leases.get(lease.id);if(!holding2||holding2.settled)continue;let isNews=holding2.maxExpiresAt===null;holding2.maxExpiresAt\
=
lease.max_expires_at,isNews&&this.#listeners.onExpiring?.(lease)}}}}});var import_node_crypto3,import_node_events2,CALL_TIMEOUT_MS,MAX_HEARTBEAT_INTERVAL_MS,HEARTBEAT_RETRY_MS,Run,init_run=__esm({"src\
/client/run.ts"(){"use strict";import_node_crypto3=require("node:crypto"),
import_node_events2=require("node:events");init_errors();init_holdings();init_retry();CALL_TIMEOUT_MS=15e3,MAX_HEARTBEAT_INTERVAL_MS=1e4,HEARTBEAT_RETRY_MS=250,Run=class{id;deadline;joined;address;hea\
rtbeatTimeoutSeconds;#parts;#holdings;#intervalMs;#opens=new Set;#closing=new Set;#over=new AbortController;#timer;#confirmedAt;#inOutage=!1;#ending;constructor(parts){
this.#parts=parts,this.id=parts.run.id,this.deadline=parts.run.deadline,this.joined=parts.joined,this.address=parts.settings.address,this.heartbeatTimeoutSeconds=parts.run.heartbeat_timeout_seconds,th\
is.#confirmedAt=
parts.sentAt,this.#holdings=new Holdings(parts.listeners),this.#intervalMs=Math.min(parts.run.heartbeat_timeout_seconds*1e3/3,MAX_HEARTBEAT_INTERVAL_MS),(0,import_node_events2.setMaxListeners)(0,this.\
#over.
signal),this.#beatAfter(this.#intervalMs)}get token(){return this.#parts.token}get confirmedForSeconds(){return Math.max(this.heartbeatTimeoutSeconds-(performance.now()-this.#confirmedAt)/1e3,0)}async\
 open(role,{
params,signal}={}){this.#over.signal.throwIfAborted();let call={method:"POST",path:"/v1/runs/self/leases",body:{role,params},idempotencyKey:(0,import_node_crypto3.randomUUID)(),joined:this.joined},sto\
pRetries=AbortSignal.
any([this.#over.signal,...signal?[signal]:[]]),attempt=()=>this.#send({...call,signal:this.joined?void 0:this.#over.signal});signal?.throwIfAborted();let opening=retrying(this.#parts.settings.retryTim\
eoutMs,
stopRetries,attempt).then(async lease=>(this.#holdings.add(lease),signal?.aborted&&!this.#over.signal.aborted&&await this.close(lease.id),lease)),settled=opening.catch(()=>{}).finally(()=>this.#opens.\

delete(settled));return this.#opens.add(settled),unlessAborted(opening,signal)}async renew(leaseId,options={}){try{return await this.#call("POST",\`/v1/leases/\${encodeURIComponent(leaseId)}/renew\`,opti\
ons)}catch(error){
throw hasCode(error,"lease_closed")&&!this.#closing.has(leaseId)&&this.#holdings.lose(leaseId,error.reason??"closed"),error}}async close(leaseId,options={}){this.#closing.add(leaseId);let lease=await \
this.#call(
"DELETE",\`/v1/leases/\${encodeURIComponent(leaseId)}\`,options);return this.#holdings.settle(lease),lease}async narrowedToken(roles,options={}){return(await this.#call("POST","/v1/runs/self/tokens",opti\
ons,
{roles})).token}receipt(options={}){return this.#call("GET","/v1/runs/self",options)}end(options={}){return this.#stop(new SubletError("run_ended","The run has been ended by this client.",{reason:"com\
\\
pleted"})),this.#ending??=this.#finish(options).catch(error=>{throw this.#ending=void 0,error}).finally(()=>this.#parts.http.close()),this.#ending}async#finish(options){if(await unlessAborted(Promise.\

all(this.#opens),options.signal),this.joined){await Promise.all(this.#holdings.held().map(id=>this.close(id,options)));let receipt2=await this.receipt(options);return{...receipt2,leases:receipt2.lease\
s.
filter(({id})=>this.#holdings.has(id))}}let receipt=await this.#call("DELETE","/v1/runs/self",options);receipt.end_reason!=="completed"&&this.#loseAll(receipt.end_reason??"unknown_to_broker");for(let \
lease of receipt.
leases)this.#holdings.settle(lease);return receipt}#send(call,timeoutMs=CALL_TIMEOUT_MS){return this.#parts.http.send({...call,token:this.#parts.token,timeoutMs})}#call(method2,path,{signal},body){ret\
urn retrying(
this.#parts.settings.retryTimeoutMs,signal,()=>this.#send({method:method2,path,signal,body}))}#stop(why){clearTimeout(this.#timer),this.#over.abort(why)}#wanted(){return this.#holdings.held().filter(i\
d=>!this.#closing.
has(id))}#loseAll(reason){for(let id of this.#wanted())this.#holdings.lose(id,reason)}#beatAfter(delayMs){this.#timer=setTimeout(()=>{this.#beat()},delayMs).unref()}async#beat(){let{signal}=this.#over\
,
heldBefore=this.#holdings.held(),sentAt=performance.now(),call={method:"POST",path:"/v1/runs/self/heartbeat",signal},reply2=await this.#send(call,Math.max(this.#intervalMs/2,1e3)).catch(error=>error);\

if(!signal.aborted){if(reply2 instanceof SubletError)return this.#heartbeatFailed(reply2);try{this.#inOutage&&this.#parts.listeners.onOutage?.(null),this.#holdings.review(reply2,heldBefore.filter(id=>\
!this.#closing.
has(id)))}finally{this.#inOutage=!1,this.#confirmedAt=sentAt;let untilLossMs=this.#holdings.nextLossAt(Date.now())-Date.now()+HEARTBEAT_RETRY_MS;signal.aborted||this.#beatAfter(Math.min(this.#interval\
Ms,
untilLossMs))}}}#heartbeatFailed(error){if(error.code==="run_ended"||error.code==="invalid_token"){let reason=error.reason??"unknown_to_broker";this.#stop(error),this.#loseAll(reason),this.#parts.list\
eners.
onEnded?.(reason);return}this.#beatAfter(Math.max(HEARTBEAT_RETRY_MS,this.#intervalMs/10)*(.5+Math.random()/2)),this.#inOutage||this.#parts.listeners.onOutage?.(error),this.#inOutage=!0}}}});var start\
_run_exports={};__export(start_run_exports,{beginRun:()=>beginRun,joinRun:()=>joinRun,startRun:()=>startRun});async function connect(options,firstCall){let{signal}=options,settings=resolveSettings(
options),call={...await firstCall(settings),method:"POST",timeoutMs:CALL_TIMEOUT_MS,signal},http2=new Http(settings);try{let sentAt=0,run=await retrying(settings.firstContactMs,signal,()=>(sentAt=perf\
ormance.
now(),http2.send(call)));if(typeof run.id!="string"||typeof run.heartbeat_timeout_seconds!="number")throw new SubletError("unexpected_reply",\`\${settings.address} is not a Sublet broker. Check the addr\
\\
ess.\`);let token="token"in run?run.token:call.token;return new Run({http:http2,settings,listeners:options,run,sentAt,token,joined:!("token"in run)})}catch(error){throw http2.close(),error}}function be\
ginRun(options={}){
let{roles,labels,heartbeatTimeoutSeconds}=options;return connect(options,async settings=>({path:"/v1/runs",token:await identityTokenFor(options,settings),body:{roles,labels,heartbeat_timeout_seconds:h\
eartbeatTimeoutSeconds}}))}
function joinRun(runToken,options={}){return connect(options,async()=>({path:"/v1/runs/self/heartbeat",token:checkedToken(runToken,"SUBLET_RUN_TOKEN")}))}function startRun(options={}){let{SUBLET_RUN_T\
OKEN:runToken,
SUBLET_ADDR:runAddress}=options.env??process.env,isElsewhere=options.address&&runAddress&&parseAddress(options.address)!==parseAddress(runAddress);return runToken&&options.token===void 0&&!isElsewhere\
?
joinRun(runToken,options):beginRun(options)}var init_start_run=__esm({"src/client/start-run.ts"(){"use strict";init_errors();init_http();init_identity_token();init_retry();init_run();init_settings()}}\
);init_duration();init_settings();var Refusal=class extends Error{diagnostic;constructor(summary,detail,attribute){super(summary),this.diagnostic={severity:"error",summary,detail,attribute}}};function\
 utf8Count(str){let strLength=str.length,byteLength=0,pos=0;for(;pos<strLength;){let value=str.charCodeAt(pos++);if((value&4294967168)===0){byteLength++;continue}else if((value&4294965248)===0)
byteLength+=2;else{if(value>=55296&&value<=56319&&pos<strLength){let extra=str.charCodeAt(pos);(extra&64512)===56320&&(++pos,value=((value&1023)<<10)+(extra&1023)+65536)}(value&4294901760)===0?byteLen\
gth+=
3:byteLength+=4}}return byteLength}function utf8EncodeJs(str,output,outputOffset){let strLength=str.length,offset=outputOffset,pos=0;for(;pos<strLength;){let value=str.charCodeAt(pos++);if((value&4294\
967168)===
0){output[offset++]=value;continue}else if((value&4294965248)===0)output[offset++]=value>>6&31|192;else{if(value>=55296&&value<=56319&&pos<strLength){let extra=str.charCodeAt(pos);(extra&64512)===5632\
0&&
(++pos,value=((value&1023)<<10)+(extra&1023)+65536)}(value&4294901760)===0?(output[offset++]=value>>12&15|224,output[offset++]=value>>6&63|128):(output[offset++]=value>>18&7|240,output[offset++]=value\
>>
12&63|128,output[offset++]=value>>6&63|128)}output[offset++]=value&63|128}}var sharedTextEncoder=new TextEncoder,TEXT_ENCODER_THRESHOLD=50;function utf8EncodeTE(str,output,outputOffset){sharedTextEnco\
der.
encodeInto(str,output.subarray(outputOffset))}function utf8Encode(str,output,outputOffset){str.length>TEXT_ENCODER_THRESHOLD?utf8EncodeTE(str,output,outputOffset):utf8EncodeJs(str,output,outputOffset)\
}
var CHUNK_SIZE=4096;function utf8DecodeJs(bytes,inputOffset,byteLength){let offset=inputOffset,end=offset+byteLength,units=[],result="";for(;offset<end;){let byte1=bytes[offset++];if((byte1&128)===0)u\
nits.
push(byte1);else if((byte1&224)===192){let byte2=bytes[offset++]&63;units.push((byte1&31)<<6|byte2)}else if((byte1&240)===224){let byte2=bytes[offset++]&63,byte3=bytes[offset++]&63;units.push((byte1&3\
1)<<
12|byte2<<6|byte3)}else if((byte1&248)===240){let byte2=bytes[offset++]&63,byte3=bytes[offset++]&63,byte4=bytes[offset++]&63,unit=(byte1&7)<<18|byte2<<12|byte3<<6|byte4;unit>65535&&(unit-=65536,units.\

push(unit>>>10&1023|55296),unit=56320|unit&1023),units.push(unit)}else units.push(byte1);units.length>=CHUNK_SIZE&&(result+=String.fromCharCode(...units),units.length=0)}return units.length>0&&(result\
+=
String.fromCharCode(...units)),result}var sharedTextDecoder=new TextDecoder,TEXT_DECODER_THRESHOLD=200;function utf8DecodeTD(bytes,inputOffset,byteLength){let stringBytes=bytes.subarray(inputOffset,in\
putOffset+
byteLength);return sharedTextDecoder.decode(stringBytes)}function utf8Decode(bytes,inputOffset,byteLength){return byteLength>TEXT_DECODER_THRESHOLD?utf8DecodeTD(bytes,inputOffset,byteLength):utf8Decod\
eJs(
bytes,inputOffset,byteLength)}var ExtData=class{type;data;constructor(type,data){this.type=type,this.data=data}};var DecodeError=class _DecodeError extends Error{constructor(message){super(message);le\
t proto=Object.create(_DecodeError.prototype);Object.setPrototypeOf(this,proto),Object.defineProperty(this,"name",
{configurable:!0,enumerable:!1,value:_DecodeError.name})}};function setUint64(view,offset,value){let high=value/4294967296,low=value;view.setUint32(offset,high),view.setUint32(offset+4,low)}function s\
etInt64(view,offset,value){let high=Math.floor(value/4294967296),
low=value;view.setUint32(offset,high),view.setUint32(offset+4,low)}function getInt64(view,offset){let high=view.getInt32(offset),low=view.getUint32(offset+4);return high*4294967296+low}function getUin\
t64(view,offset){
let high=view.getUint32(offset),low=view.getUint32(offset+4);return high*4294967296+low}var EXT_TIMESTAMP=-1,TIMESTAMP32_MAX_SEC=4294967296-1,TIMESTAMP64_MAX_SEC=17179869184-1;function encodeTimeSpecT\
oTimestamp({sec,nsec}){if(sec>=0&&nsec>=0&&sec<=TIMESTAMP64_MAX_SEC)if(nsec===0&&sec<=TIMESTAMP32_MAX_SEC){
let rv=new Uint8Array(4);return new DataView(rv.buffer).setUint32(0,sec),rv}else{let secHigh=sec/4294967296,secLow=sec&4294967295,rv=new Uint8Array(8),view=new DataView(rv.buffer);return view.setUint3\
2(
0,nsec<<2|secHigh&3),view.setUint32(4,secLow),rv}else{let rv=new Uint8Array(12),view=new DataView(rv.buffer);return view.setUint32(0,nsec),setInt64(view,4,sec),rv}}function encodeDateToTimeSpec(date){\

let msec=date.getTime(),sec=Math.floor(msec/1e3),nsec=(msec-sec*1e3)*1e6,nsecInSec=Math.floor(nsec/1e9);return{sec:sec+nsecInSec,nsec:nsec-nsecInSec*1e9}}function encodeTimestampExtension(object){if(o\
bject instanceof
Date){let timeSpec=encodeDateToTimeSpec(object);return encodeTimeSpecToTimestamp(timeSpec)}else return null}function decodeTimestampToTimeSpec(data){let view=new DataView(data.buffer,data.byteOffset,d\
ata.
byteLength);switch(data.byteLength){case 4:return{sec:view.getUint32(0),nsec:0};case 8:{let nsec30AndSecHigh2=view.getUint32(0),secLow32=view.getUint32(4),sec=(nsec30AndSecHigh2&3)*4294967296+secLow32\
,
nsec=nsec30AndSecHigh2>>>2;return{sec,nsec}}case 12:{let sec=getInt64(view,4),nsec=view.getUint32(0);return{sec,nsec}}default:throw new DecodeError(\`Unrecognized data size for timestamp (expected 4, 8\
\\
, or 12): \${data.length}\`)}}function decodeTimestampExtension(data){let timeSpec=decodeTimestampToTimeSpec(data);return new Date(timeSpec.sec*1e3+timeSpec.nsec/1e6)}var timestampExtension={type:EXT_TI\
MESTAMP,
encode:encodeTimestampExtension,decode:decodeTimestampExtension};var ExtensionCodec=class _ExtensionCodec{static defaultCodec=new _ExtensionCodec;__brand;builtInEncoders=[];builtInDecoders=[];encoders\
=[];decoders=[];constructor(){this.register(timestampExtension)}register({
type,encode:encode2,decode:decode2}){if(type>=0)this.encoders[type]=encode2,this.decoders[type]=decode2;else{let index=-1-type;this.builtInEncoders[index]=encode2,this.builtInDecoders[index]=decode2}}\
tryToEncode(object,context){
for(let i=0;i<this.builtInEncoders.length;i++){let encodeExt=this.builtInEncoders[i];if(encodeExt!=null){let data=encodeExt(object,context);if(data!=null){let type=-1-i;return new ExtData(type,data)}}\
}
for(let i=0;i<this.encoders.length;i++){let encodeExt=this.encoders[i];if(encodeExt!=null){let data=encodeExt(object,context);if(data!=null){let type=i;return new ExtData(type,data)}}}return object in\
stanceof
ExtData?object:null}decode(data,type,context){let decodeExt=type<0?this.builtInDecoders[-1-type]:this.decoders[type];return decodeExt?decodeExt(data,type,context):new ExtData(type,data)}};function isA\
rrayBufferLike(buffer){return buffer instanceof ArrayBuffer||typeof SharedArrayBuffer<"u"&&buffer instanceof SharedArrayBuffer}function ensureUint8Array(buffer){return buffer instanceof Uint8Array?
buffer:ArrayBuffer.isView(buffer)?new Uint8Array(buffer.buffer,buffer.byteOffset,buffer.byteLength):isArrayBufferLike(buffer)?new Uint8Array(buffer):Uint8Array.from(buffer)}var DEFAULT_MAX_DEPTH=100,D\
EFAULT_INITIAL_BUFFER_SIZE=2048,Encoder=class _Encoder{extensionCodec;context;useBigInt64;maxDepth;initialBufferSize;sortKeys;forceFloat32;ignoreUndefined;forceIntegerToFloat;pos;view;bytes;entered=!1\
;constructor(options){
this.extensionCodec=options?.extensionCodec??ExtensionCodec.defaultCodec,this.context=options?.context,this.useBigInt64=options?.useBigInt64??!1,this.maxDepth=options?.maxDepth??DEFAULT_MAX_DEPTH,this\
.
initialBufferSize=options?.initialBufferSize??DEFAULT_INITIAL_BUFFER_SIZE,this.sortKeys=options?.sortKeys??!1,this.forceFloat32=options?.forceFloat32??!1,this.ignoreUndefined=options?.ignoreUndefined?\
?
!1,this.forceIntegerToFloat=options?.forceIntegerToFloat??!1,this.pos=0,this.view=new DataView(new ArrayBuffer(this.initialBufferSize)),this.bytes=new Uint8Array(this.view.buffer)}clone(){return new _\
Encoder(
{extensionCodec:this.extensionCodec,context:this.context,useBigInt64:this.useBigInt64,maxDepth:this.maxDepth,initialBufferSize:this.initialBufferSize,sortKeys:this.sortKeys,forceFloat32:this.forceFloa\
t32,
ignoreUndefined:this.ignoreUndefined,forceIntegerToFloat:this.forceIntegerToFloat})}reinitializeState(){this.pos=0}encodeSharedRef(object){if(this.entered)return this.clone().encodeSharedRef(object);t\
ry{
return this.entered=!0,this.reinitializeState(),this.doEncode(object,1),this.bytes.subarray(0,this.pos)}finally{this.entered=!1}}encode(object){if(this.entered)return this.clone().encode(object);try{r\
eturn this.
entered=!0,this.reinitializeState(),this.doEncode(object,1),this.bytes.slice(0,this.pos)}finally{this.entered=!1}}doEncode(object,depth){if(depth>this.maxDepth)throw new Error(\`Too deep objects in dep\
\\
th \${depth}\`);object==null?this.encodeNil():typeof object=="boolean"?this.encodeBoolean(object):typeof object=="number"?this.forceIntegerToFloat?this.encodeNumberAsFloat(object):this.encodeNumber(obje\
ct):
typeof object=="string"?this.encodeString(object):this.useBigInt64&&typeof object=="bigint"?this.encodeBigInt64(object):this.encodeObject(object,depth)}ensureBufferSizeToWrite(sizeToWrite){let require\
dSize=this.
pos+sizeToWrite;this.view.byteLength<requiredSize&&this.resizeBuffer(requiredSize*2)}resizeBuffer(newSize){let newBuffer=new ArrayBuffer(newSize),newBytes=new Uint8Array(newBuffer),newView=new DataVie\
w(
newBuffer);newBytes.set(this.bytes),this.view=newView,this.bytes=newBytes}encodeNil(){this.writeU8(192)}encodeBoolean(object){object===!1?this.writeU8(194):this.writeU8(195)}encodeNumber(object){!this\
.
forceIntegerToFloat&&Number.isSafeInteger(object)?object>=0?object<128?this.writeU8(object):object<256?(this.writeU8(204),this.writeU8(object)):object<65536?(this.writeU8(205),this.writeU16(object)):o\
bject<
4294967296?(this.writeU8(206),this.writeU32(object)):this.useBigInt64?this.encodeNumberAsFloat(object):(this.writeU8(207),this.writeU64(object)):object>=-32?this.writeU8(224|object+32):object>=-128?(t\
his.
writeU8(208),this.writeI8(object)):object>=-32768?(this.writeU8(209),this.writeI16(object)):object>=-2147483648?(this.writeU8(210),this.writeI32(object)):this.useBigInt64?this.encodeNumberAsFloat(obje\
ct):
(this.writeU8(211),this.writeI64(object)):this.encodeNumberAsFloat(object)}encodeNumberAsFloat(object){this.forceFloat32?(this.writeU8(202),this.writeF32(object)):(this.writeU8(203),this.writeF64(obje\
ct))}encodeBigInt64(object){
object>=BigInt(0)?(this.writeU8(207),this.writeBigUint64(object)):(this.writeU8(211),this.writeBigInt64(object))}writeStringHeader(byteLength){if(byteLength<32)this.writeU8(160+byteLength);else if(byt\
eLength<
256)this.writeU8(217),this.writeU8(byteLength);else if(byteLength<65536)this.writeU8(218),this.writeU16(byteLength);else if(byteLength<4294967296)this.writeU8(219),this.writeU32(byteLength);else throw\
 new Error(
\`Too long string: \${byteLength} bytes in UTF-8\`)}encodeString(object){let byteLength=utf8Count(object);this.ensureBufferSizeToWrite(5+byteLength),this.writeStringHeader(byteLength),utf8Encode(object,t\
his.
bytes,this.pos),this.pos+=byteLength}encodeObject(object,depth){let ext=this.extensionCodec.tryToEncode(object,this.context);if(ext!=null)this.encodeExtension(ext);else if(Array.isArray(object))this.e\
ncodeArray(
object,depth);else if(ArrayBuffer.isView(object))this.encodeBinary(object);else if(typeof object=="object")this.encodeMap(object,depth);else throw new Error(\`Unrecognized object: \${Object.prototype.to\
String.
apply(object)}\`)}encodeBinary(object){let size=object.byteLength;if(size<256)this.writeU8(196),this.writeU8(size);else if(size<65536)this.writeU8(197),this.writeU16(size);else if(size<4294967296)this.\

writeU8(198),this.writeU32(size);else throw new Error(\`Too large binary: \${size}\`);let bytes=ensureUint8Array(object);this.writeU8a(bytes)}encodeArray(object,depth){let size=object.length;if(size<16)t\
his.
writeU8(144+size);else if(size<65536)this.writeU8(220),this.writeU16(size);else if(size<4294967296)this.writeU8(221),this.writeU32(size);else throw new Error(\`Too large array: \${size}\`);for(let item o\
f object)
this.doEncode(item,depth+1)}countWithoutUndefined(object,keys){let count=0;for(let key of keys)object[key]!==void 0&&count++;return count}encodeMap(object,depth){let keys=Object.keys(object);this.sort\
Keys&&
keys.sort();let size=this.ignoreUndefined?this.countWithoutUndefined(object,keys):keys.length;if(size<16)this.writeU8(128+size);else if(size<65536)this.writeU8(222),this.writeU16(size);else if(size<42\
94967296)
this.writeU8(223),this.writeU32(size);else throw new Error(\`Too large map object: \${size}\`);for(let key of keys){let value=object[key];this.ignoreUndefined&&value===void 0||(this.encodeString(key),thi\
s.
doEncode(value,depth+1))}}encodeExtension(ext){if(typeof ext.data=="function"){let data=ext.data(this.pos+6),size2=data.length;if(size2>=4294967296)throw new Error(\`Too large extension object: \${size2\
}\`);
this.writeU8(201),this.writeU32(size2),this.writeI8(ext.type),this.writeU8a(data);return}let size=ext.data.length;if(size===1)this.writeU8(212);else if(size===2)this.writeU8(213);else if(size===4)this\
.
writeU8(214);else if(size===8)this.writeU8(215);else if(size===16)this.writeU8(216);else if(size<256)this.writeU8(199),this.writeU8(size);else if(size<65536)this.writeU8(200),this.writeU16(size);else \
if(size<
4294967296)this.writeU8(201),this.writeU32(size);else throw new Error(\`Too large extension object: \${size}\`);this.writeI8(ext.type),this.writeU8a(ext.data)}writeU8(value){this.ensureBufferSizeToWrite(\

1),this.view.setUint8(this.pos,value),this.pos++}writeU8a(values){let size=values.length;this.ensureBufferSizeToWrite(size),this.bytes.set(values,this.pos),this.pos+=size}writeI8(value){this.ensureBuf\
ferSizeToWrite(
1),this.view.setInt8(this.pos,value),this.pos++}writeU16(value){this.ensureBufferSizeToWrite(2),this.view.setUint16(this.pos,value),this.pos+=2}writeI16(value){this.ensureBufferSizeToWrite(2),this.vie\
w.
setInt16(this.pos,value),this.pos+=2}writeU32(value){this.ensureBufferSizeToWrite(4),this.view.setUint32(this.pos,value),this.pos+=4}writeI32(value){this.ensureBufferSizeToWrite(4),this.view.setInt32(\

this.pos,value),this.pos+=4}writeF32(value){this.ensureBufferSizeToWrite(4),this.view.setFloat32(this.pos,value),this.pos+=4}writeF64(value){this.ensureBufferSizeToWrite(8),this.view.setFloat64(this.p\
os,
value),this.pos+=8}writeU64(value){this.ensureBufferSizeToWrite(8),setUint64(this.view,this.pos,value),this.pos+=8}writeI64(value){this.ensureBufferSizeToWrite(8),setInt64(this.view,this.pos,value),th\
is.
pos+=8}writeBigUint64(value){this.ensureBufferSizeToWrite(8),this.view.setBigUint64(this.pos,value),this.pos+=8}writeBigInt64(value){this.ensureBufferSizeToWrite(8),this.view.setBigInt64(this.pos,valu\
e),
this.pos+=8}};function encode(value,options){return new Encoder(options).encodeSharedRef(value)}function prettyByte(byte){return\`\${byte<0?"-":""}0x\${Math.abs(byte).toString(16).padStart(2,"0")}\`}var D\
EFAULT_MAX_KEY_LENGTH=16,DEFAULT_MAX_LENGTH_PER_KEY=16,CachedKeyDecoder=class{hit=0;miss=0;caches;maxKeyLength;maxLengthPerKey;constructor(maxKeyLength=DEFAULT_MAX_KEY_LENGTH,maxLengthPerKey=DEFAULT_M\
AX_LENGTH_PER_KEY){
this.maxKeyLength=maxKeyLength,this.maxLengthPerKey=maxLengthPerKey,this.caches=[];for(let i=0;i<this.maxKeyLength;i++)this.caches.push([])}canBeCached(byteLength){return byteLength>0&&byteLength<=thi\
s.
maxKeyLength}find(bytes,inputOffset,byteLength){let records=this.caches[byteLength-1];FIND_CHUNK:for(let record of records){let recordBytes=record.bytes;for(let j=0;j<byteLength;j++)if(recordBytes[j]!\
==
bytes[inputOffset+j])continue FIND_CHUNK;return record.str}return null}store(bytes,value){let records=this.caches[bytes.length-1],record={bytes,str:value};records.length>=this.maxLengthPerKey?records[\
Math.
random()*records.length|0]=record:records.push(record)}decode(bytes,inputOffset,byteLength){let cachedValue=this.find(bytes,inputOffset,byteLength);if(cachedValue!=null)return this.hit++,cachedValue;t\
his.
miss++;let str=utf8DecodeJs(bytes,inputOffset,byteLength),slicedCopyOfBytes=Uint8Array.prototype.slice.call(bytes,inputOffset,inputOffset+byteLength);return this.store(slicedCopyOfBytes,str),str}};var\
 STATE_ARRAY="array",STATE_MAP_KEY="map_key",STATE_MAP_VALUE="map_value",mapKeyConverter=key=>{if(typeof key=="string"||typeof key=="number")return key;throw new DecodeError("The type of key must b\\
e string or number but "+typeof key)},StackPool=class{stack=[];stackHeadPosition=-1;get length(){return this.stackHeadPosition+1}top(){return this.stack[this.stackHeadPosition]}pushArrayState(size){le\
t state=this.
getUninitializedStateFromPool();state.type=STATE_ARRAY,state.position=0,state.size=size,state.array=new Array(size)}pushMapState(size){let state=this.getUninitializedStateFromPool();state.type=STATE_M\
AP_KEY,
state.readCount=0,state.size=size,state.map={}}getUninitializedStateFromPool(){if(this.stackHeadPosition++,this.stackHeadPosition===this.stack.length){let partialState={type:void 0,size:0,array:void 0\
,
position:0,readCount:0,map:void 0,key:null};this.stack.push(partialState)}return this.stack[this.stackHeadPosition]}release(state){if(this.stack[this.stackHeadPosition]!==state)throw new Error("Invali\
\\
d stack state. Released state is not on top of the stack.");if(state.type===STATE_ARRAY){let partialState=state;partialState.size=0,partialState.array=void 0,partialState.position=0,partialState.type=\

void 0}if(state.type===STATE_MAP_KEY||state.type===STATE_MAP_VALUE){let partialState=state;partialState.size=0,partialState.map=void 0,partialState.readCount=0,partialState.type=void 0}this.stackHeadP\
osition--}reset(){
this.stack.length=0,this.stackHeadPosition=-1}},HEAD_BYTE_REQUIRED=-1,EMPTY_VIEW=new DataView(new ArrayBuffer(0)),EMPTY_BYTES=new Uint8Array(EMPTY_VIEW.buffer);try{EMPTY_VIEW.getInt8(0)}catch(e){if(!(\
e instanceof
RangeError))throw new Error("This module is not supported in the current JavaScript engine because DataView does not throw RangeError on out-of-bounds access")}var MORE_DATA=new RangeError("Insufficie\
\\
nt data"),sharedCachedKeyDecoder=new CachedKeyDecoder,Decoder=class _Decoder{extensionCodec;context;useBigInt64;rawStrings;maxStrLength;maxBinLength;maxArrayLength;maxMapLength;maxExtLength;keyDecoder\
;mapKeyConverter;totalPos=0;pos=0;view=EMPTY_VIEW;bytes=EMPTY_BYTES;headByte=HEAD_BYTE_REQUIRED;stack=new StackPool;entered=!1;constructor(options){
this.extensionCodec=options?.extensionCodec??ExtensionCodec.defaultCodec,this.context=options?.context,this.useBigInt64=options?.useBigInt64??!1,this.rawStrings=options?.rawStrings??!1,this.maxStrLeng\
th=
options?.maxStrLength??4294967295,this.maxBinLength=options?.maxBinLength??4294967295,this.maxArrayLength=options?.maxArrayLength??4294967295,this.maxMapLength=options?.maxMapLength??4294967295,this.m\
axExtLength=
options?.maxExtLength??4294967295,this.keyDecoder=options?.keyDecoder!==void 0?options.keyDecoder:sharedCachedKeyDecoder,this.mapKeyConverter=options?.mapKeyConverter??mapKeyConverter}clone(){return n\
ew _Decoder(
{extensionCodec:this.extensionCodec,context:this.context,useBigInt64:this.useBigInt64,rawStrings:this.rawStrings,maxStrLength:this.maxStrLength,maxBinLength:this.maxBinLength,maxArrayLength:this.maxAr\
rayLength,
maxMapLength:this.maxMapLength,maxExtLength:this.maxExtLength,keyDecoder:this.keyDecoder})}reinitializeState(){this.totalPos=0,this.headByte=HEAD_BYTE_REQUIRED,this.stack.reset()}setBuffer(buffer){let\
 bytes=ensureUint8Array(
buffer);this.bytes=bytes,this.view=new DataView(bytes.buffer,bytes.byteOffset,bytes.byteLength),this.pos=0}appendBuffer(buffer){if(this.headByte===HEAD_BYTE_REQUIRED&&!this.hasRemaining(1))this.setBuf\
fer(
buffer);else{let remainingData=this.bytes.subarray(this.pos),newData=ensureUint8Array(buffer),newBuffer=new Uint8Array(remainingData.length+newData.length);newBuffer.set(remainingData),newBuffer.set(n\
ewData,
remainingData.length),this.setBuffer(newBuffer)}}hasRemaining(size){return this.view.byteLength-this.pos>=size}createExtraByteError(posToShow){let{view,pos}=this;return new RangeError(\`Extra \${view.by\
teLength-
pos} of \${view.byteLength} byte(s) found at buffer[\${posToShow}]\`)}decode(buffer){if(this.entered)return this.clone().decode(buffer);try{this.entered=!0,this.reinitializeState(),this.setBuffer(buffer)\
;
let object=this.doDecodeSync();if(this.hasRemaining(1))throw this.createExtraByteError(this.pos);return object}finally{this.entered=!1}}*decodeMulti(buffer){if(this.entered){yield*this.clone().decodeM\
ulti(
buffer);return}try{for(this.entered=!0,this.reinitializeState(),this.setBuffer(buffer);this.hasRemaining(1);)yield this.doDecodeSync()}finally{this.entered=!1}}async decodeAsync(stream){if(this.entere\
d)
return this.clone().decodeAsync(stream);try{this.entered=!0;let decoded=!1,object;for await(let buffer of stream){if(decoded)throw this.entered=!1,this.createExtraByteError(this.totalPos);this.appendB\
uffer(
buffer);try{object=this.doDecodeSync(),decoded=!0}catch(e){if(!(e instanceof RangeError))throw e}this.totalPos+=this.pos}if(decoded){if(this.hasRemaining(1))throw this.createExtraByteError(this.totalP\
os);
return object}let{headByte,pos,totalPos}=this;throw new RangeError(\`Insufficient data in parsing \${prettyByte(headByte)} at \${totalPos} (\${pos} in the current buffer)\`)}finally{this.entered=!1}}decode\
ArrayStream(stream){
return this.decodeMultiAsync(stream,!0)}decodeStream(stream){return this.decodeMultiAsync(stream,!1)}async*decodeMultiAsync(stream,isArray){if(this.entered){yield*this.clone().decodeMultiAsync(stream,\

isArray);return}try{this.entered=!0;let isArrayHeaderRequired=isArray,arrayItemsLeft=-1;for await(let buffer of stream){if(isArray&&arrayItemsLeft===0)throw this.createExtraByteError(this.totalPos);th\
is.
appendBuffer(buffer),isArrayHeaderRequired&&(arrayItemsLeft=this.readArraySize(),isArrayHeaderRequired=!1,this.complete());try{for(;yield this.doDecodeSync(),--arrayItemsLeft!==0;);}catch(e){if(!(e in\
stanceof
RangeError))throw e}this.totalPos+=this.pos}}finally{this.entered=!1}}doDecodeSync(){DECODE:for(;;){let headByte=this.readHeadByte(),object;if(headByte>=224)object=headByte-256;else if(headByte<192)if\
(headByte<
128)object=headByte;else if(headByte<144){let size=headByte-128;if(size!==0){this.pushMapState(size),this.complete();continue DECODE}else object={}}else if(headByte<160){let size=headByte-144;if(size!\
==
0){this.pushArrayState(size),this.complete();continue DECODE}else object=[]}else{let byteLength=headByte-160;object=this.decodeString(byteLength,0)}else if(headByte===192)object=null;else if(headByte=\
==
194)object=!1;else if(headByte===195)object=!0;else if(headByte===202)object=this.readF32();else if(headByte===203)object=this.readF64();else if(headByte===204)object=this.readU8();else if(headByte===\

205)object=this.readU16();else if(headByte===206)object=this.readU32();else if(headByte===207)this.useBigInt64?object=this.readU64AsBigInt():object=this.readU64();else if(headByte===208)object=this.re\
adI8();else if(headByte===
209)object=this.readI16();else if(headByte===210)object=this.readI32();else if(headByte===211)this.useBigInt64?object=this.readI64AsBigInt():object=this.readI64();else if(headByte===217){let byteLengt\
h=this.
lookU8();object=this.decodeString(byteLength,1)}else if(headByte===218){let byteLength=this.lookU16();object=this.decodeString(byteLength,2)}else if(headByte===219){let byteLength=this.lookU32();objec\
t=
this.decodeString(byteLength,4)}else if(headByte===220){let size=this.readU16();if(size!==0){this.pushArrayState(size),this.complete();continue DECODE}else object=[]}else if(headByte===221){let size=t\
his.
readU32();if(size!==0){this.pushArrayState(size),this.complete();continue DECODE}else object=[]}else if(headByte===222){let size=this.readU16();if(size!==0){this.pushMapState(size),this.complete();con\
tinue DECODE}else
object={}}else if(headByte===223){let size=this.readU32();if(size!==0){this.pushMapState(size),this.complete();continue DECODE}else object={}}else if(headByte===196){let size=this.lookU8();object=this\
.
decodeBinary(size,1)}else if(headByte===197){let size=this.lookU16();object=this.decodeBinary(size,2)}else if(headByte===198){let size=this.lookU32();object=this.decodeBinary(size,4)}else if(headByte=\
==
212)object=this.decodeExtension(1,0);else if(headByte===213)object=this.decodeExtension(2,0);else if(headByte===214)object=this.decodeExtension(4,0);else if(headByte===215)object=this.decodeExtension(\

8,0);else if(headByte===216)object=this.decodeExtension(16,0);else if(headByte===199){let size=this.lookU8();object=this.decodeExtension(size,1)}else if(headByte===200){let size=this.lookU16();object=\

this.decodeExtension(size,2)}else if(headByte===201){let size=this.lookU32();object=this.decodeExtension(size,4)}else throw new DecodeError(\`Unrecognized type byte: \${prettyByte(headByte)}\`);this.comp\
lete();
let stack=this.stack;for(;stack.length>0;){let state=stack.top();if(state.type===STATE_ARRAY)if(state.array[state.position]=object,state.position++,state.position===state.size)object=state.array,stack\
.
release(state);else continue DECODE;else if(state.type===STATE_MAP_KEY){if(object==="__proto__")throw new DecodeError("The key __proto__ is not allowed");state.key=this.mapKeyConverter(object),state.t\
ype=
STATE_MAP_VALUE;continue DECODE}else if(state.map[state.key]=object,state.readCount++,state.readCount===state.size)object=state.map,stack.release(state);else{state.key=null,state.type=STATE_MAP_KEY;co\
ntinue DECODE}}
return object}}readHeadByte(){return this.headByte===HEAD_BYTE_REQUIRED&&(this.headByte=this.readU8()),this.headByte}complete(){this.headByte=HEAD_BYTE_REQUIRED}readArraySize(){let headByte=this.readH\
eadByte();
switch(headByte){case 220:return this.readU16();case 221:return this.readU32();default:{if(headByte<160)return headByte-144;throw new DecodeError(\`Unrecognized array type byte: \${prettyByte(headByte)}\
\`)}}}pushMapState(size){
if(size>this.maxMapLength)throw new DecodeError(\`Max length exceeded: map length (\${size}) > maxMapLengthLength (\${this.maxMapLength})\`);this.stack.pushMapState(size)}pushArrayState(size){if(size>this\
.
maxArrayLength)throw new DecodeError(\`Max length exceeded: array length (\${size}) > maxArrayLength (\${this.maxArrayLength})\`);this.stack.pushArrayState(size)}decodeString(byteLength,headerOffset){retu\
rn!this.
rawStrings||this.stateIsMapKey()?this.decodeUtf8String(byteLength,headerOffset):this.decodeBinary(byteLength,headerOffset)}decodeUtf8String(byteLength,headerOffset){if(byteLength>this.maxStrLength)thr\
ow new DecodeError(
\`Max length exceeded: UTF-8 byte length (\${byteLength}) > maxStrLength (\${this.maxStrLength})\`);if(this.bytes.byteLength<this.pos+headerOffset+byteLength)throw MORE_DATA;let offset=this.pos+headerOffs\
et,
object;return this.stateIsMapKey()&&this.keyDecoder?.canBeCached(byteLength)?object=this.keyDecoder.decode(this.bytes,offset,byteLength):object=utf8Decode(this.bytes,offset,byteLength),this.pos+=heade\
rOffset+
byteLength,object}stateIsMapKey(){return this.stack.length>0?this.stack.top().type===STATE_MAP_KEY:!1}decodeBinary(byteLength,headOffset){if(byteLength>this.maxBinLength)throw new DecodeError(\`Max len\
\\
gth exceeded: bin length (\${byteLength}) > maxBinLength (\${this.maxBinLength})\`);if(!this.hasRemaining(byteLength+headOffset))throw MORE_DATA;let offset=this.pos+headOffset,object=this.bytes.subarray(\

offset,offset+byteLength);return this.pos+=headOffset+byteLength,object}decodeExtension(size,headOffset){if(size>this.maxExtLength)throw new DecodeError(\`Max length exceeded: ext length (\${size}) > ma\
\\
xExtLength (\${this.maxExtLength})\`);let extType=this.view.getInt8(this.pos+headOffset),data=this.decodeBinary(size,headOffset+1);return this.extensionCodec.decode(data,extType,this.context)}lookU8(){r\
eturn this.
view.getUint8(this.pos)}lookU16(){return this.view.getUint16(this.pos)}lookU32(){return this.view.getUint32(this.pos)}readU8(){let value=this.view.getUint8(this.pos);return this.pos++,value}readI8(){l\
et value=this.
view.getInt8(this.pos);return this.pos++,value}readU16(){let value=this.view.getUint16(this.pos);return this.pos+=2,value}readI16(){let value=this.view.getInt16(this.pos);return this.pos+=2,value}read\
U32(){
let value=this.view.getUint32(this.pos);return this.pos+=4,value}readI32(){let value=this.view.getInt32(this.pos);return this.pos+=4,value}readU64(){let value=getUint64(this.view,this.pos);return this\
.
pos+=8,value}readI64(){let value=getInt64(this.view,this.pos);return this.pos+=8,value}readU64AsBigInt(){let value=this.view.getBigUint64(this.pos);return this.pos+=8,value}readI64AsBigInt(){let value\
=this.
view.getBigInt64(this.pos);return this.pos+=8,value}readF32(){let value=this.view.getFloat32(this.pos);return this.pos+=4,value}readF64(){let value=this.view.getFloat64(this.pos);return this.pos+=8,va\
lue}};function decode(buffer,options){return new Decoder(options).decode(buffer)}var UNKNOWN=new ExtData(0,new Uint8Array(1)),OPTIONS={useBigInt64:!0};function withMarks(value,raw){if(typeof value=="s\
tring")return raw instanceof Uint8Array?Buffer.from(raw).toString():value;if(!isCollection(
value)||!isCollection(raw))return value;let rawItems=Object.values(raw),items=Object.entries(value).map(([key,item],at)=>[key,withMarks(item,rawItems[at])]);return Array.isArray(value)?items.map(([,it\
em])=>item):
Object.fromEntries(items)}function decodeValue(bytes){if(!bytes?.length)return null;let value=decode(bytes,OPTIONS);return Buffer.from(bytes).includes("\\uFEFF")?withMarks(value,decode(bytes,{...OPTION\
S,
rawStrings:!0})):value}function encodeValue(value){return encode(value,{...OPTIONS,maxDepth:1e3})}function isUnknown(value){return value instanceof ExtData}function isCollection(value){return typeof v\
alue==
"object"&&value!==null&&!isUnknown(value)&&!(value instanceof Uint8Array)}function leavesOf(value){return isCollection(value)?Object.values(value).flatMap(leavesOf):[value]}function isWhollyKnown(valu\
e){
return!leavesOf(value).some(isUnknown)}function isNull(value){return value===null||!isUnknown(value)&&value[1]===null}function isEqual(left,right){if(left instanceof Uint8Array&&right instanceof Uint8\
Array)
return Buffer.compare(left,right)===0;if(isCollection(left)&&isCollection(right)){let keys=Object.keys(left);return keys.length===Object.keys(right).length&&keys.every(key=>Object.hasOwn(right,key)&&i\
sEqual(
left[key],right[key]))}let isScalar=value=>["number","bigint","string"].includes(typeof value);return(typeof left=="number"||typeof right=="number")&&isScalar(left)&&isScalar(right)?Number(left)===Num\
ber(
right):left===right}function isSame(left,right){return isNull(left)||isNull(right)?isNull(left)&&isNull(right):isWhollyKnown(left)&&isEqual(left,right)}var PROVIDER_SCHEMA={description:"Leases short-l\
ived credentials from a Sublet broker for as long as Terraform needs them.",attributes:{address:{type:"string",use:"optional",description:"The broker's \\
URL. Default: SUBLET_ADDR."},token:{type:"string",use:"optional",sensitive:!0,description:"An identity's token. Default: join the run in SUBLET_RUN_TOKEN, or use the SUBLET_TOKEN variables or the CI j\
\\
ob's own."},ca_cert_file:{type:"string",use:"optional",description:"PEM certificates to trust. Default: SUBLET_CACERT."},heartbeat_timeout:{type:"string",use:"optional",description:"How long credentia\
\\
ls outlive a provider that is killed, such as 30s. Default: the broker's."},labels:{type:["map","string"],use:"optional",description:"Notes on the run, for operators."}}};function withoutNulls(map){re\
turn Object.
fromEntries(Object.entries(map??{}).filter(entry=>entry[1]!==null))}function validateConfig({address,heartbeat_timeout:timeout}){let invalid=(attribute,form)=>({severity:"error",summary:\`Invalid \${att\
ribute}\`,
detail:\`The provider's "\${attribute}" must be \${form}.\`,attribute}),diagnostics=[];return typeof address=="string"&&address!==""&&!parseAddress(address)&&diagnostics.push(invalid("address",ADDRESS_FOR\
M)),
typeof timeout=="string"&&timeout!==""&&(parseDurationSeconds(timeout)??0)<2&&diagnostics.push(invalid("heartbeat_timeout","a duration of at least 2s, such as 30s or 5m")),diagnostics}function runOpti\
onsOf(config){
let unknown=Object.entries(config).flatMap(([name,value])=>isWhollyKnown(value)?[]:\`"\${name}"\`);if(unknown.length>0)throw new Refusal("The Sublet provider is not configured yet",\`In provider "sublet",\
\\
 the value of \${unknown.join(" and ")} is not known until apply, but this lease is needed now. Set it to a value that is known when planning, or let the role or params of the lease refer to the resour\
\\
ce that it comes from. depends_on is not enough.\`);let{address,token,ca_cert_file,heartbeat_timeout,labels}=config;return{address:address||void 0,token:token||void 0,caCertFile:ca_cert_file||void 0,he\
artbeatTimeoutSeconds:parseDurationSeconds(
heartbeat_timeout??""),labels:withoutNulls(labels)}}var import_node_events=require("node:events");var STATUS={ok:"0",resourceExhausted:"8",unimplemented:"12",internal:"13"},HEADERS={":status":200,"con\
tent-type":"application/grpc"};function fail(stream,status){!stream.destroyed&&!stream.headersSent&&
stream.respond({...HEADERS,"grpc-status":status},{endStream:!0})}function reply(stream,message){if(stream.destroyed)return;let prefix=Buffer.alloc(5);prefix.writeUInt32BE(message.length,1),stream.resp\
ond(
HEADERS,{waitForTrailers:!0}),stream.once("wantTrailers",()=>stream.sendTrailers({"grpc-status":STATUS.ok})),stream.end(Buffer.concat([prefix,message]))}function serveCall(stream,method2){if(!method2)\

return fail(stream,STATUS.unimplemented);let chunks=[],size=0;stream.on("data",chunk=>{size+=chunk.length,size<=67108864&&chunks.push(chunk)}),stream.on("end",()=>{if(size>67108864)return fail(stream,\

STATUS.resourceExhausted);let frame=Buffer.concat(chunks);if(!(size>=5&&frame[0]===0&&frame.readUInt32BE(1)===size-5))return fail(stream,STATUS.internal);method2(frame.subarray(5)).then(message=>reply\
(
stream,message)).catch(()=>fail(stream,STATUS.internal))})}var import_node_fs2=require("node:fs"),import_node_http2=require("node:http2"),import_node_tls=require("node:tls");var import_node_crypto=req\
uire("node:crypto");function element(tag,...contents){let body=Buffer.concat(contents),size=body.length,length=size<128?[size]:size<256?[129,size]:[130,size>>8,size&255];return Buffer.
concat([Buffer.from([tag,...length]),body])}var sequence=(...contents)=>element(48,...contents),integer=value=>element(2,Buffer.from([value])),objectId=hex=>element(6,Buffer.from(hex,"hex")),ECDSA_WIT\
H_SHA256="\\
2a8648ce3d040302",COMMON_NAME="550403",SUBJECT_ALT_NAME="551d11";function createCertificate(){let{publicKey,privateKey}=(0,import_node_crypto.generateKeyPairSync)("ec",{namedCurve:"P-256"}),host=Buffe\
r.
from("localhost"),algorithm=sequence(objectId(ECDSA_WITH_SHA256)),name=sequence(element(49,sequence(objectId(COMMON_NAME),element(12,host)))),always=sequence(element(23,Buffer.from("700101000000Z")),e\
lement(
24,Buffer.from("99991231235959Z"))),dnsName=sequence(objectId(SUBJECT_ALT_NAME),element(4,sequence(element(130,host)))),signed=sequence(element(160,integer(2)),integer(1),algorithm,name,always,name,pu\
blicKey.
export({type:"spki",format:"der"}),element(163,sequence(dnsName))),der=sequence(signed,algorithm,element(3,Buffer.from([0]),(0,import_node_crypto.sign)("sha256",signed,privateKey)));return{der,cert:\`-\
\\
----BEGIN CERTIFICATE-----
\${der.toString("base64").replace(/.{1,64}/g,\`$&
\`)}-----END CERTIFICATE-----
\`,key:privateKey.export({type:"sec1",format:"pem"}).toString()}}var MAGIC_COOKIE="d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2",MAX_FOLDER_BYTES=80;function refuse(cause){process.s\
tdout.write(\`\${cause}
\`),process.exit(1)}function privateFolder(){let parents=[process.env.PLUGIN_UNIX_SOCKET_DIR,process.env.TMPDIR,"/tmp"];for(let parent of parents)try{if(parent&&Buffer.byteLength(parent)<=MAX_FOLDER_BY\
TES&&
!parent.includes("|"))return(0,import_node_fs2.mkdtempSync)(\`\${parent}/sublet-\`)}catch{}return refuse("The Sublet provider finds no folder for its socket. Set TMPDIR to a short path that it can write \
\\
to.")}function admitOnly(clientPem,own,http2){let pinned=Buffer.from(clientPem.replace(/-----[A-Z ]+-----/g,""),"base64"),options={...own,ca:[],requestCert:!0,rejectUnauthorized:!1,ALPNProtocols:["h2"\
]};
return(0,import_node_tls.createServer)(options,socket=>{socket.getPeerX509Certificate()?.raw.equals(pinned)?http2.emit("connection",socket):socket.destroy()})}function listen(){let{TF_PLUGIN_MAGIC_COO\
KIE:cookie,
PLUGIN_CLIENT_CERT:clientCertificate}=process.env;cookie!==MAGIC_COOKIE&&refuse("This is a plugin that Terraform or OpenTofu starts. Install it with \`sublet terraform install\`."),clientCertificate||re\
fuse(
"The Sublet provider hands out secrets only over mutual TLS. Unset TF_DISABLE_PLUGIN_TLS.");let{der,cert,key}=createCertificate(),http2=(0,import_node_http2.createServer)({maxSessionMemory:256}),serve\
r=admitOnly(
clientCertificate,{cert,key},http2),folder=privateFolder(),removeFolder=()=>(0,import_node_fs2.rmSync)(folder,{recursive:!0,force:!0});http2.once("session",removeFolder),process.once("exit",removeFold\
er);
let socket=\`\${folder}/socket\`;return server.once("error",error=>refuse(\`The Sublet provider cannot listen on \${socket} (\${error.code}).\`)),server.listen(socket,()=>process.stdout.write(\`1|6|unix|\${soc\
ket}\\
|grpc|\${der.toString("base64").replace(/=+$/,"")}
\`)),http2}function varint64read(){let buf=this.buf,pos=this.pos,lo=0,hi=0;for(let shift=0;shift<28;shift+=7){let b=buf[pos++];if(lo|=(b&127)<<shift,(b&128)==0){this.pos=pos,this.assertBounds(),this.va\
rint64Lo=lo,
this.varint64Hi=hi;return}}let middleByte=buf[pos++];if(lo|=(middleByte&15)<<28,hi=(middleByte&112)>>4,(middleByte&128)==0){this.pos=pos,this.assertBounds(),this.varint64Lo=lo,this.varint64Hi=hi;retur\
n}
for(let shift=3;shift<=31;shift+=7){let b=buf[pos++];if(hi|=(b&127)<<shift,(b&128)==0){this.pos=pos,this.assertBounds(),this.varint64Lo=lo,this.varint64Hi=hi;return}}throw new Error("invalid varint")}\
var TWO_PWR_32_DBL=4294967296;function int64FromString(dec){let minus=dec[0]==="-";minus&&(dec=dec.slice(1));let base=1e6,lowBits=0,highBits=0;function add1e6digit(begin,end){let digit1e6=Number(dec.s\
lice(
begin,end));highBits*=base,lowBits=lowBits*base+digit1e6,lowBits>=TWO_PWR_32_DBL&&(highBits=highBits+(lowBits/TWO_PWR_32_DBL|0),lowBits=lowBits%TWO_PWR_32_DBL)}return add1e6digit(-24,-18),add1e6digit(\

-18,-12),add1e6digit(-12,-6),add1e6digit(-6),minus?negate(lowBits,highBits):newBits(lowBits,highBits)}function int64ToString(lo,hi){let bits=newBits(lo,hi),negative=bits.hi&2147483648;negative&&(bits=\

negate(bits.lo,bits.hi));let result=uInt64ToString(bits.lo,bits.hi);return negative?"-"+result:result}function uInt64ToString(lo,hi){if({lo,hi}=toUnsigned(lo,hi),hi<=2097151)return String(TWO_PWR_32_D\
BL*
hi+lo);let low=lo&16777215,mid=(lo>>>24|hi<<8)&16777215,high=hi>>16&65535,digitA=low+mid*6777216+high*6710656,digitB=mid+high*8147497,digitC=high*2,base=1e7;return digitA>=base&&(digitB+=Math.floor(di\
gitA/
base),digitA%=base),digitB>=base&&(digitC+=Math.floor(digitB/base),digitB%=base),digitC.toString()+decimalFrom1e7WithLeadingZeros(digitB)+decimalFrom1e7WithLeadingZeros(digitA)}function toUnsigned(lo,\
hi){
return{lo:lo>>>0,hi:hi>>>0}}function newBits(lo,hi){return{lo:lo|0,hi:hi|0}}function negate(lowBits,highBits){return highBits=~highBits,lowBits?lowBits=~lowBits+1:highBits+=1,newBits(lowBits,highBits)\
}
var decimalFrom1e7WithLeadingZeros=digit1e7=>{let partial=String(digit1e7);return"0000000".slice(partial.length)+partial};function varint32read(){let b=this.buf[this.pos++];if((b&128)===0)return this.\
assertBounds(),b;let result=b&127;if(b=this.buf[this.pos++],result|=(b&127)<<7,(b&128)===0)return this.assertBounds(),result;
if(b=this.buf[this.pos++],result|=(b&127)<<14,(b&128)===0)return this.assertBounds(),result;if(b=this.buf[this.pos++],result|=(b&127)<<21,(b&128)===0)return this.assertBounds(),result;b=this.buf[this.\

pos++],result|=(b&15)<<28;for(let readBytes=5;(b&128)!==0&&readBytes<10;readBytes++)b=this.buf[this.pos++];if((b&128)!==0)throw new Error("invalid varint");return this.assertBounds(),result>>>0}var pr\
otoInt64=makeInt64Support();function makeInt64Support(){let dv=new DataView(new ArrayBuffer(8));if(typeof BigInt=="function"&&typeof dv.getBigInt64=="function"&&typeof dv.getBigUint64=="function"&&
typeof dv.setBigInt64=="function"&&typeof dv.setBigUint64=="function"&&(!!globalThis.Deno||!!globalThis.Bun||typeof process!="object"||typeof process.env!="object"||process.env.BUF_BIGINT_DISABLE!=="1\
")){
let MIN=BigInt("-9223372036854775808"),MAX=BigInt("9223372036854775807"),UMIN=BigInt("0"),UMAX=BigInt("18446744073709551615");return{zero:BigInt(0),supported:!0,parse(value){let bi=typeof value=="bigi\
\\
nt"?value:BigInt(value);if(bi>MAX||bi<MIN)throw new Error(\`invalid int64: \${value}\`);return bi},uParse(value){let bi=typeof value=="bigint"?value:BigInt(value);if(bi>UMAX||bi<UMIN)throw new Error(\`inv\
\\
alid uint64: \${value}\`);return bi},enc(value){return dv.setBigInt64(0,this.parse(value),!0),{lo:dv.getInt32(0,!0),hi:dv.getInt32(4,!0)}},uEnc(value){return dv.setBigInt64(0,this.uParse(value),!0),{lo:\
dv.
getInt32(0,!0),hi:dv.getInt32(4,!0)}},dec(lo,hi){return dv.setInt32(0,lo,!0),dv.setInt32(4,hi,!0),dv.getBigInt64(0,!0)},uDec(lo,hi){return dv.setInt32(0,lo,!0),dv.setInt32(4,hi,!0),dv.getBigUint64(0,!\
0)}}}
return{zero:"0",supported:!1,parse(value){return typeof value!="string"&&(value=value.toString()),assertInt64String(value),value},uParse(value){return typeof value!="string"&&(value=value.toString()),\

assertUInt64String(value),value},enc(value){return typeof value!="string"&&(value=value.toString()),assertInt64String(value),int64FromString(value)},uEnc(value){return typeof value!="string"&&(value=v\
alue.
toString()),assertUInt64String(value),int64FromString(value)},dec(lo,hi){return int64ToString(lo,hi)},uDec(lo,hi){return uInt64ToString(lo,hi)}}}function assertInt64String(value){if(!/^-?[0-9]+$/.test\
(
value))throw new Error("invalid int64: "+value)}function assertUInt64String(value){if(!/^[0-9]+$/.test(value))throw new Error("invalid uint64: "+value)}var te;function configureTextEncoding(textEncodi\
ng){var _a;te=Object.assign(Object.assign({},textEncoding),{encodeUtf8Into:(_a=textEncoding.encodeUtf8Into)!==null&&_a!==void 0?_a:emulateEncodeInto(textEncoding.
encodeUtf8.bind(textEncoding))})}function getTextEncoding(){if(!te){let globals=globalThis;if(!globals.TextEncoder||!globals.TextDecoder)throw new Error("encoding API missing: install TextEncoder and \
\\
TextDecoder on globalThis");let textEncoder=new globals.TextEncoder,textDecoder=new globals.TextDecoder("utf-8",{ignoreBOM:!0}),textDecoderStrict,config={encodeUtf8(text){return textEncoder.encode(tex\
t)},
decodeUtf8(bytes,strict){return strict?(textDecoderStrict||(textDecoderStrict=new globals.TextDecoder("utf-8",{fatal:!0,ignoreBOM:!0})),textDecoderStrict.decode(bytes)):textDecoder.decode(bytes)},chec\
kUtf8(text){
try{return encodeURIComponent(text),!0}catch{return!1}}};textEncoder.encodeInto&&(config.encodeUtf8Into=textEncoder.encodeInto.bind(textEncoder));let nativeStringIsWellFormed=String.prototype.isWellFo\
rmed;
nativeStringIsWellFormed&&(config.checkUtf8=text=>nativeStringIsWellFormed.call(text)),configureTextEncoding(config)}return te}function emulateEncodeInto(encodeUtf8){return(text,dest)=>{let bytes=enco\
deUtf8(
text);return dest.set(bytes),{written:bytes.byteLength}}}var WireType;(function(WireType2){WireType2[WireType2.Varint=0]="Varint",WireType2[WireType2.Bit64=1]="Bit64",WireType2[WireType2.LengthDelimit\
ed=2]="LengthDelimited",WireType2[WireType2.StartGroup=3]=
"StartGroup",WireType2[WireType2.EndGroup=4]="EndGroup",WireType2[WireType2.Bit32=5]="Bit32"})(WireType||(WireType={}));var UINT32_MAX2=4294967295,INT32_MAX=2147483647,INT32_MIN=-2147483648,BinaryWrit\
er=class{constructor(encodeUtf8){this.stackPos=[],this.encodeUtf8Into=encodeUtf8?emulateEncodeInto(encodeUtf8):getTextEncoding().
encodeUtf8Into,this.buffer=EMPTY_BUFFER,this.viewCache=EMPTY_VIEW2,this.pos=0}ensureCapacity(size){let required=this.pos+size;if(required>this.buffer.length){let newLen=this.buffer.length||INITIAL_SIZ\
E;
for(;newLen<required;)newLen*=2;let newBuf=new Uint8Array(newLen);this.pos>0&&newBuf.set(this.buffer),this.buffer=newBuf}}view(){let bytes=this.buffer,view=this.viewCache;if(view.byteLength===bytes.by\
teLength)
return view;let newView=new DataView(bytes.buffer);return this.viewCache=newView,newView}finish(){let result=this.buffer.slice(0,this.pos);return this.pos=0,this.stackPos=[],result}fork(){return this.\

stackPos.push(this.pos),this.ensureCapacity(DEFAULT_LEN_PREFIX_SIZE),this.buffer[this.pos++]=0,this}join(){let forkPos=this.stackPos.pop();if(forkPos===void 0)throw new Error("invalid state, fork stac\
\\
k empty");let len=this.pos-forkPos-DEFAULT_LEN_PREFIX_SIZE,lenPrefixSize=varint32Size(len);return lenPrefixSize>DEFAULT_LEN_PREFIX_SIZE&&(this.ensureCapacity(lenPrefixSize-DEFAULT_LEN_PREFIX_SIZE),thi\
s.
buffer.copyWithin(forkPos+lenPrefixSize,forkPos+DEFAULT_LEN_PREFIX_SIZE,this.pos)),this.pos=forkPos,this.uint32(len),this.pos+=len,this}tag(fieldNo,type){return this.uint32((fieldNo<<3|type)>>>0)}raw(\
chunk){
return this.ensureCapacity(chunk.length),this.buffer.set(chunk,this.pos),this.pos+=chunk.length,this}uint32(value){if(assertUInt32(value),this.ensureCapacity(5),value<128)return this.buffer[this.pos++\
]=
value,this;for(;value>127;)this.buffer[this.pos++]=value&127|128,value>>>=7;return this.buffer[this.pos++]=value,this}int32(value){if(assertInt32(value),value>=0)return this.uint32(value);this.ensureC\
apacity(
10);for(let i=0;i<9;i++)this.buffer[this.pos++]=value&127|128,value>>=7;return this.buffer[this.pos++]=1,this}bool(value){return this.ensureCapacity(1),this.buffer[this.pos++]=value?1:0,this}bytes(val\
ue){
return this.uint32(value.byteLength),this.raw(value)}string(value){typeof value!="string"&&(value=String(value));let len=value.length;if(len<=ASCII_MAX_LENGTH){this.ensureCapacity(len+1);let ascii=thi\
s.
buffer,pos=this.pos;ascii[pos++]=len;let i=0;for(;i<len;i++){let code=value.charCodeAt(i);if(code>127)break;ascii[pos++]=code}if(i==len)return this.pos=pos,this}this.ensureCapacity(len*3+5);let lenPre\
fixSizeGuess=varint32Size(
len),buf=this.buffer,start=this.pos,{written}=this.encodeUtf8Into(value,buf.subarray(start+lenPrefixSizeGuess)),lenPrefixSize=varint32Size(written);return lenPrefixSize!=lenPrefixSizeGuess&&buf.copyWi\
thin(
start+lenPrefixSize,start+lenPrefixSizeGuess,start+lenPrefixSizeGuess+written),this.uint32(written),this.pos+=written,this}float(value){return assertFloat32(value),this.ensureCapacity(4),this.view().s\
etFloat32(
this.pos,value,!0),this.pos+=4,this}double(value){return this.ensureCapacity(8),this.view().setFloat64(this.pos,value,!0),this.pos+=8,this}fixed32(value){return assertUInt32(value),this.ensureCapacity\
(
4),this.view().setUint32(this.pos,value,!0),this.pos+=4,this}sfixed32(value){return assertInt32(value),this.ensureCapacity(4),this.view().setInt32(this.pos,value,!0),this.pos+=4,this}sint32(value){ret\
urn assertInt32(
value),this.uint32((value<<1^value>>31)>>>0)}sfixed64(value){let tc=protoInt64.enc(value);this.ensureCapacity(8);let view=this.view();return view.setInt32(this.pos,tc.lo,!0),view.setInt32(this.pos+4,t\
c.
hi,!0),this.pos+=8,this}fixed64(value){let tc=protoInt64.uEnc(value);this.ensureCapacity(8);let view=this.view();return view.setInt32(this.pos,tc.lo,!0),view.setInt32(this.pos+4,tc.hi,!0),this.pos+=8,\

this}int64(value){let tc=protoInt64.enc(value);return this.writeVarint64(tc.lo,tc.hi)}sint64(value){let tc=protoInt64.enc(value),sign2=tc.hi>>31,lo=tc.lo<<1^sign2,hi=(tc.hi<<1|tc.lo>>>31)^sign2;return\
 this.
writeVarint64(lo,hi)}uint64(value){let tc=protoInt64.uEnc(value);return this.writeVarint64(tc.lo,tc.hi)}writeVarint64(lo,hi){this.ensureCapacity(10);let buf=this.buffer,pos=this.pos;for(let i=0;i<28;i\
=
i+7){let shift=lo>>>i,hasNext=!(!(shift>>>7)&&hi==0);if(buf[pos++]=(hasNext?shift|128:shift)&255,!hasNext)return this.pos=pos,this}let splitBits=lo>>>28&15|(hi&7)<<4,hasMoreBits=hi>>3!=0;if(buf[pos++]\
=
(hasMoreBits?splitBits|128:splitBits)&255,!hasMoreBits)return this.pos=pos,this;for(let i=3;i<31;i=i+7){let shift=hi>>>i,hasNext=!!(shift>>>7);if(buf[pos++]=(hasNext?shift|128:shift)&255,!hasNext)retu\
rn this.
pos=pos,this}return buf[pos++]=hi>>>31&1,this.pos=pos,this}},INITIAL_SIZE=128,DEFAULT_LEN_PREFIX_SIZE=1,EMPTY_BUFFER=new Uint8Array(0),EMPTY_VIEW2=new DataView(EMPTY_BUFFER.buffer),ASCII_MAX_LENGTH=32\
;
function varint32Size(value){return value<128?1:value<16384?2:value<2097152?3:value<268435456?4:5}var BinaryReader=class{constructor(buf,decodeUtf8=getTextEncoding().decodeUtf8){this.decodeUtf8=decode\
Utf8,
this.varint64Lo=0,this.varint64Hi=0,this.varint64=varint64read,this.uint32=varint32read,this.buf=buf,this.len=buf.length,this.pos=0,this.view=new DataView(buf.buffer,buf.byteOffset,buf.byteLength)}tag\
(){
let start=this.pos,tag=this.uint32(),bytesRead=this.pos-start;if(bytesRead>5||bytesRead==5&&this.buf[this.pos-1]>15)throw new Error("illegal tag: varint overflows uint32");let fieldNo=tag>>>3,wireType\
=tag&
7;if(fieldNo<=0||wireType>5)throw new Error("illegal tag: field no "+fieldNo+" wire type "+wireType);return[fieldNo,wireType]}skip(wireType,fieldNo,recursionLimit=100){let start=this.pos;switch(wireTy\
pe){case WireType.
Varint:for(;this.buf[this.pos++]&128;);break;case WireType.Bit64:this.pos+=4;case WireType.Bit32:this.pos+=4;break;case WireType.LengthDelimited:let len=this.uint32();this.pos+=len;break;case WireType\
.
StartGroup:if(recursionLimit<=0)throw new Error("maximum recursion depth reached");for(;;){let[fn,wt]=this.tag();if(wt===WireType.EndGroup){if(fieldNo!==void 0&&fn!==fieldNo)throw new Error("invalid e\
\\
nd group tag");break}this.skip(wt,fn,recursionLimit-1)}break;default:throw new Error("cant skip wire type "+wireType)}return this.assertBounds(),this.buf.subarray(start,this.pos)}assertBounds(){if(thi\
s.
pos>this.len)throw new RangeError("premature EOF")}int32(){return this.uint32()|0}sint32(){let zze=this.uint32();return zze>>>1^-(zze&1)}int64(){return this.varint64(),protoInt64.dec(this.varint64Lo,t\
his.
varint64Hi)}uint64(){return this.varint64(),protoInt64.uDec(this.varint64Lo,this.varint64Hi)}sint64(){this.varint64();let lo=this.varint64Lo,hi=this.varint64Hi,s=-(lo&1);return lo=(lo>>>1|(hi&1)<<31)^\

s,hi=hi>>>1^s,protoInt64.dec(lo,hi)}bool(){let b=this.buf[this.pos];return b<128?(this.pos++,b!==0):(this.varint64(),this.varint64Lo!==0||this.varint64Hi!==0)}fixed32(){return this.view.getUint32((thi\
s.
pos+=4)-4,!0)}sfixed32(){return this.view.getInt32((this.pos+=4)-4,!0)}fixed64(){return protoInt64.uDec(this.sfixed32(),this.sfixed32())}sfixed64(){return protoInt64.dec(this.sfixed32(),this.sfixed32(\
))}float(){
return this.view.getFloat32((this.pos+=4)-4,!0)}double(){return this.view.getFloat64((this.pos+=8)-8,!0)}bytes(){let len=this.uint32(),start=this.pos;return this.pos+=len,this.assertBounds(),this.buf.\

subarray(start,start+len)}string(strict){let len=this.uint32(),start=this.pos;this.pos+=len,this.assertBounds();let buf=this.buf;if(len<=ASCII_MAX_LENGTH){let codes=new Array(len);for(let i=0;i<len;i+\
+){
let byte=buf[start+i];if(byte>127)return this.decodeUtf8(buf.subarray(start,this.pos),strict);codes[i]=byte}return String.fromCharCode.apply(String,codes)}return this.decodeUtf8(buf.subarray(start,thi\
s.
pos),strict)}};function assertInt32(arg){if(typeof arg=="string")arg=Number(arg);else if(typeof arg!="number")throw new Error("invalid int32: "+typeof arg);if(!Number.isInteger(arg)||arg>INT32_MAX||ar\
g<
INT32_MIN)throw new Error("invalid int32: "+arg)}function assertUInt32(arg){if(typeof arg=="string")arg=Number(arg);else if(typeof arg!="number")throw new Error("invalid uint32: "+typeof arg);if(!Numb\
er.
isInteger(arg)||arg>UINT32_MAX2||arg<0)throw new Error("invalid uint32: "+arg)}function assertFloat32(arg){if(typeof arg=="string"){let o=arg;if(arg=Number(arg),Number.isNaN(arg)&&o!=="NaN")throw new \
Error(
"invalid float32: "+o)}else if(typeof arg!="number")throw new Error("invalid float32: "+typeof arg);if(!Number.isFinite(Math.fround(arg))&&Number.isFinite(arg))throw new Error("invalid float32: "+arg)\
}var Diagnostic_Severity={INVALID:0,ERROR:1,WARNING:2};function createBaseDynamicValue(){return{msgpack:new Uint8Array(0),json:new Uint8Array(0)}}var DynamicValue={encode(message,writer=new BinaryWrit\
er){
return message.msgpack!==void 0&&message.msgpack.length!==0&&writer.uint32(10).bytes(message.msgpack),message.json!==void 0&&message.json.length!==0&&writer.uint32(18).bytes(message.json),writer},deco\
de(input,length){
let reader=input instanceof BinaryReader?input:new BinaryReader(input),previousRecursionDepth=reader.__tsProtoDecodeDepth??0;if(previousRecursionDepth>=100)throw new globalThis.Error("protobuf decode \
\\
recursion limit exceeded");reader.__tsProtoDecodeDepth=previousRecursionDepth+1;try{let end=length===void 0?reader.len:reader.pos+length,message=createBaseDynamicValue();for(;reader.pos<end;){let tag=\
reader.
uint32();switch(tag>>>3){case 1:{if(tag!==10)break;message.msgpack=reader.bytes();continue}case 2:{if(tag!==18)break;message.json=reader.bytes();continue}}if((tag&7)===4||tag===0)break;reader.skip(tag\
&
7)}return message}finally{reader.__tsProtoDecodeDepth=previousRecursionDepth}}};function createBaseAttributePath(){return{steps:[]}}var AttributePath={encode(message,writer=new BinaryWriter){if(messag\
e.
steps!==void 0&&message.steps.length!==0)for(let v of message.steps)AttributePath_Step.encode(v,writer.uint32(10).fork()).join();return writer},decode(input,length){let reader=input instanceof BinaryR\
eader?
input:new BinaryReader(input),previousRecursionDepth=reader.__tsProtoDecodeDepth??0;if(previousRecursionDepth>=100)throw new globalThis.Error("protobuf decode recursion limit exceeded");reader.__tsPro\
toDecodeDepth=
previousRecursionDepth+1;try{let end=length===void 0?reader.len:reader.pos+length,message=createBaseAttributePath();for(;reader.pos<end;){let tag=reader.uint32();switch(tag>>>3){case 1:{if(tag!==10)br\
eak;
let el=AttributePath_Step.decode(reader,reader.uint32());el!==void 0&&message.steps.push(el);continue}}if((tag&7)===4||tag===0)break;reader.skip(tag&7)}return message}finally{reader.__tsProtoDecodeDep\
th=
previousRecursionDepth}}};function createBaseAttributePath_Step(){return{attributeName:""}}var AttributePath_Step={encode(message,writer=new BinaryWriter){return message.attributeName!==void 0&&messag\
e.
attributeName!==""&&writer.uint32(10).string(message.attributeName),writer},decode(input,length){let reader=input instanceof BinaryReader?input:new BinaryReader(input),previousRecursionDepth=reader.__\
tsProtoDecodeDepth??
0;if(previousRecursionDepth>=100)throw new globalThis.Error("protobuf decode recursion limit exceeded");reader.__tsProtoDecodeDepth=previousRecursionDepth+1;try{let end=length===void 0?reader.len:read\
er.
pos+length,message=createBaseAttributePath_Step();for(;reader.pos<end;){let tag=reader.uint32();switch(tag>>>3){case 1:{if(tag!==10)break;message.attributeName=reader.string();continue}}if((tag&7)===4\
||
tag===0)break;reader.skip(tag&7)}return message}finally{reader.__tsProtoDecodeDepth=previousRecursionDepth}}};function createBaseDiagnostic(){return{severity:0,summary:"",detail:"",attribute:void 0}}v\
ar Diagnostic={
encode(message,writer=new BinaryWriter){return message.severity!==void 0&&message.severity!==0&&writer.uint32(8).int32(message.severity),message.summary!==void 0&&message.summary!==""&&writer.uint32(1\
8).
string(message.summary),message.detail!==void 0&&message.detail!==""&&writer.uint32(26).string(message.detail),message.attribute!==void 0&&AttributePath.encode(message.attribute,writer.uint32(34).fork\
()).
join(),writer},decode(input,length){let reader=input instanceof BinaryReader?input:new BinaryReader(input),previousRecursionDepth=reader.__tsProtoDecodeDepth??0;if(previousRecursionDepth>=100)throw ne\
w globalThis.
Error("protobuf decode recursion limit exceeded");reader.__tsProtoDecodeDepth=previousRecursionDepth+1;try{let end=length===void 0?reader.len:reader.pos+length,message=createBaseDiagnostic();for(;read\
er.
pos<end;){let tag=reader.uint32();switch(tag>>>3){case 1:{if(tag!==8)break;message.severity=reader.int32();continue}case 2:{if(tag!==18)break;message.summary=reader.string();continue}case 3:{if(tag!==\

26)break;message.detail=reader.string();continue}case 4:{if(tag!==34)break;message.attribute=AttributePath.decode(reader,reader.uint32());continue}}if((tag&7)===4||tag===0)break;reader.skip(tag&7)}ret\
urn message}finally{
reader.__tsProtoDecodeDepth=previousRecursionDepth}}};function createBaseTimestamp(){return{seconds:0,nanos:0}}var Timestamp={encode(message,writer=new BinaryWriter){return message.seconds!==void 0&&m\
essage.
seconds!==0&&writer.uint32(8).int64(message.seconds),message.nanos!==void 0&&message.nanos!==0&&writer.uint32(16).int32(message.nanos),writer},decode(input,length){let reader=input instanceof BinaryRe\
ader?
input:new BinaryReader(input),previousRecursionDepth=reader.__tsProtoDecodeDepth??0;if(previousRecursionDepth>=100)throw new globalThis.Error("protobuf decode recursion limit exceeded");reader.__tsPro\
toDecodeDepth=
previousRecursionDepth+1;try{let end=length===void 0?reader.len:reader.pos+length,message=createBaseTimestamp();for(;reader.pos<end;){let tag=reader.uint32();switch(tag>>>3){case 1:{if(tag!==8)break;m\
essage.
seconds=longToNumber(reader.int64());continue}case 2:{if(tag!==16)break;message.nanos=reader.int32();continue}}if((tag&7)===4||tag===0)break;reader.skip(tag&7)}return message}finally{reader.__tsProtoD\
ecodeDepth=
previousRecursionDepth}}};function createBaseClientCapabilities(){return{writeOnlyAttributesAllowed:!1,storePlannedPrivate:!1}}var ClientCapabilities={encode(message,writer=new BinaryWriter){return me\
ssage.
writeOnlyAttributesAllowed!==void 0&&message.writeOnlyAttributesAllowed!==!1&&writer.uint32(16).bool(message.writeOnlyAttributesAllowed),message.storePlannedPrivate!==void 0&&message.storePlannedPriva\
te!==
!1&&writer.uint32(24).bool(message.storePlannedPrivate),writer},decode(input,length){let reader=input instanceof BinaryReader?input:new BinaryReader(input),previousRecursionDepth=reader.__tsProtoDecod\
eDepth??
0;if(previousRecursionDepth>=100)throw new globalThis.Error("protobuf decode recursion limit exceeded");reader.__tsProtoDecodeDepth=previousRecursionDepth+1;try{let end=length===void 0?reader.len:read\
er.
pos+length,message=createBaseClientCapabilities();for(;reader.pos<end;){let tag=reader.uint32();switch(tag>>>3){case 2:{if(tag!==16)break;message.writeOnlyAttributesAllowed=reader.bool();continue}case\
 3:{
if(tag!==24)break;message.storePlannedPrivate=reader.bool();continue}}if((tag&7)===4||tag===0)break;reader.skip(tag&7)}return message}finally{reader.__tsProtoDecodeDepth=previousRecursionDepth}}};func\
tion createBaseServerCapabilities(){
return{getProviderSchemaOptional:!1}}var ServerCapabilities={encode(message,writer=new BinaryWriter){return message.getProviderSchemaOptional!==void 0&&message.getProviderSchemaOptional!==!1&&writer.u\
int32(
16).bool(message.getProviderSchemaOptional),writer},decode(input,length){let reader=input instanceof BinaryReader?input:new BinaryReader(input),previousRecursionDepth=reader.__tsProtoDecodeDepth??0;if\
(previousRecursionDepth>=
100)throw new globalThis.Error("protobuf decode recursion limit exceeded");reader.__tsProtoDecodeDepth=previousRecursionDepth+1;try{let end=length===void 0?reader.len:reader.pos+length,message=createB\
aseServerCapabilities();
for(;reader.pos<end;){let tag=reader.uint32();switch(tag>>>3){case 2:{if(tag!==16)break;message.getProviderSchemaOptional=reader.bool();continue}}if((tag&7)===4||tag===0)break;reader.skip(tag&7)}retur\
n message}finally{
reader.__tsProtoDecodeDepth=previousRecursionDepth}}};function createBaseSchema(){return{version:0,block:void 0}}var Schema={encode(message,writer=new BinaryWriter){return message.version!==void 0&&me\
ssage.
version!==0&&writer.uint32(8).int64(message.version),message.block!==void 0&&Schema_Block.encode(message.block,writer.uint32(18).fork()).join(),writer},decode(input,length){let reader=input instanceof\

BinaryReader?input:new BinaryReader(input),previousRecursionDepth=reader.__tsProtoDecodeDepth??0;if(previousRecursionDepth>=100)throw new globalThis.Error("protobuf decode recursion limit exceeded");r\
eader.
__tsProtoDecodeDepth=previousRecursionDepth+1;try{let end=length===void 0?reader.len:reader.pos+length,message=createBaseSchema();for(;reader.pos<end;){let tag=reader.uint32();switch(tag>>>3){case 1:{\

if(tag!==8)break;message.version=longToNumber(reader.int64());continue}case 2:{if(tag!==18)break;message.block=Schema_Block.decode(reader,reader.uint32());continue}}if((tag&7)===4||tag===0)break;reade\
r.
skip(tag&7)}return message}finally{reader.__tsProtoDecodeDepth=previousRecursionDepth}}};function createBaseSchema_Attribute(){return{name:"",type:new Uint8Array(0),description:"",required:!1,optional\
:!1,
computed:!1,sensitive:!1,writeOnly:!1}}var Schema_Attribute={encode(message,writer=new BinaryWriter){return message.name!==void 0&&message.name!==""&&writer.uint32(10).string(message.name),message.typ\
e!==
void 0&&message.type.length!==0&&writer.uint32(18).bytes(message.type),message.description!==void 0&&message.description!==""&&writer.uint32(26).string(message.description),message.required!==void 0&&\

message.required!==!1&&writer.uint32(32).bool(message.required),message.optional!==void 0&&message.optional!==!1&&writer.uint32(40).bool(message.optional),message.computed!==void 0&&message.computed!=\
=
!1&&writer.uint32(48).bool(message.computed),message.sensitive!==void 0&&message.sensitive!==!1&&writer.uint32(56).bool(message.sensitive),message.writeOnly!==void 0&&message.writeOnly!==!1&&writer.ui\
nt32(
88).bool(message.writeOnly),writer},decode(input,length){let reader=input instanceof BinaryReader?input:new BinaryReader(input),previousRecursionDepth=reader.__tsProtoDecodeDepth??0;if(previousRecursi\
onDepth>=
100)throw new globalThis.Error("protobuf decode recursion limit exceeded");reader.__tsProtoDecodeDepth=previousRecursionDepth+1;try{let end=length===void 0?reader.len:reader.pos+length,message=createB\
aseSchema_Attribute();
for(;reader.pos<end;){let tag=reader.uint32();switch(tag>>>3){case 1:{if(tag!==10)break;message.name=reader.string();continue}case 2:{if(tag!==18)break;message.type=reader.bytes();continue}case 3:{if(\
tag!==
26)break;message.description=reader.string();continue}case 4:{if(tag!==32)break;message.required=reader.bool();continue}case 5:{if(tag!==40)break;message.optional=reader.bool();continue}case 6:{if(tag\
!==
48)break;message.computed=reader.bool();continue}case 7:{if(tag!==56)break;message.sensitive=reader.bool();continue}case 11:{if(tag!==88)break;message.writeOnly=reader.bool();continue}}if((tag&7)===4|\
|
tag===0)break;reader.skip(tag&7)}return message}finally{reader.__tsProtoDecodeDepth=previousRecursionDepth}}};function createBaseSchema_Block(){return{attributes:[],description:""}}var Schema_Block={e\
ncode(message,writer=new BinaryWriter){
if(message.attributes!==void 0&&message.attributes.length!==0)for(let v of message.attributes)Schema_Attribute.encode(v,writer.uint32(18).fork()).join();return message.description!==void 0&&message.de\
scription!==
""&&writer.uint32(34).string(message.description),writer},decode(input,length){let reader=input instanceof BinaryReader?input:new BinaryReader(input),previousRecursionDepth=reader.__tsProtoDecodeDepth\
??
0;if(previousRecursionDepth>=100)throw new globalThis.Error("protobuf decode recursion limit exceeded");reader.__tsProtoDecodeDepth=previousRecursionDepth+1;try{let end=length===void 0?reader.len:read\
er.
pos+length,message=createBaseSchema_Block();for(;reader.pos<end;){let tag=reader.uint32();switch(tag>>>3){case 2:{if(tag!==18)break;let el=Schema_Attribute.decode(reader,reader.uint32());el!==void 0&&\

message.attributes.push(el);continue}case 4:{if(tag!==34)break;message.description=reader.string();continue}}if((tag&7)===4||tag===0)break;reader.skip(tag&7)}return message}finally{reader.__tsProtoDec\
odeDepth=
previousRecursionDepth}}};function createBaseSchemaResponse(){return{provider:void 0,resourceSchemas:{},serverCapabilities:void 0,ephemeralResourceSchemas:{}}}var SchemaResponse={encode(message,writer\
=new BinaryWriter){
return message.provider!==void 0&&Schema.encode(message.provider,writer.uint32(10).fork()).join(),globalThis.Object.entries(message.resourceSchemas||{}).forEach(([key,value])=>{SchemaResponse_Resource\
SchemasEntry.
encode({key,value},writer.uint32(18).fork()).join()}),message.serverCapabilities!==void 0&&ServerCapabilities.encode(message.serverCapabilities,writer.uint32(50).fork()).join(),globalThis.Object.entri\
es(
message.ephemeralResourceSchemas||{}).forEach(([key,value])=>{SchemaResponse_EphemeralResourceSchemasEntry.encode({key,value},writer.uint32(66).fork()).join()}),writer},decode(input,length){let reader\
=input instanceof
BinaryReader?input:new BinaryReader(input),previousRecursionDepth=reader.__tsProtoDecodeDepth??0;if(previousRecursionDepth>=100)throw new globalThis.Error("protobuf decode recursion limit exceeded");r\
eader.
__tsProtoDecodeDepth=previousRecursionDepth+1;try{let end=length===void 0?reader.len:reader.pos+length,message=createBaseSchemaResponse();for(;reader.pos<end;){let tag=reader.uint32();switch(tag>>>3){\
case 1:{
if(tag!==10)break;message.provider=Schema.decode(reader,reader.uint32());continue}case 2:{if(tag!==18)break;let entry2=SchemaResponse_ResourceSchemasEntry.decode(reader,reader.uint32());entry2.value!=\
=
void 0&&(message.resourceSchemas[entry2.key]=entry2.value);continue}case 6:{if(tag!==50)break;message.serverCapabilities=ServerCapabilities.decode(reader,reader.uint32());continue}case 8:{if(tag!==66)\

break;let entry8=SchemaResponse_EphemeralResourceSchemasEntry.decode(reader,reader.uint32());entry8.value!==void 0&&(message.ephemeralResourceSchemas[entry8.key]=entry8.value);continue}}if((tag&7)===4\
||
tag===0)break;reader.skip(tag&7)}return message}finally{reader.__tsProtoDecodeDepth=previousRecursionDepth}}};function createBaseSchemaResponse_ResourceSchemasEntry(){return{key:"",value:void 0}}var S\
chemaResponse_ResourceSchemasEntry={
encode(message,writer=new BinaryWriter){return message.key!==""&&writer.uint32(10).string(message.key),message.value!==void 0&&Schema.encode(message.value,writer.uint32(18).fork()).join(),writer},deco\
de(input,length){
let reader=input instanceof BinaryReader?input:new BinaryReader(input),previousRecursionDepth=reader.__tsProtoDecodeDepth??0;if(previousRecursionDepth>=100)throw new globalThis.Error("protobuf decode \
\\
recursion limit exceeded");reader.__tsProtoDecodeDepth=previousRecursionDepth+1;try{let end=length===void 0?reader.len:reader.pos+length,message=createBaseSchemaResponse_ResourceSchemasEntry();for(;re\
ader.
pos<end;){let tag=reader.uint32();switch(tag>>>3){case 1:{if(tag!==10)break;message.key=reader.string();continue}case 2:{if(tag!==18)break;message.value=Schema.decode(reader,reader.uint32());continue}\
}
if((tag&7)===4||tag===0)break;reader.skip(tag&7)}return message}finally{reader.__tsProtoDecodeDepth=previousRecursionDepth}}};function createBaseSchemaResponse_EphemeralResourceSchemasEntry(){return{k\
ey:"",
value:void 0}}var SchemaResponse_EphemeralResourceSchemasEntry={encode(message,writer=new BinaryWriter){return message.key!==""&&writer.uint32(10).string(message.key),message.value!==void 0&&Schema.en\
code(
message.value,writer.uint32(18).fork()).join(),writer},decode(input,length){let reader=input instanceof BinaryReader?input:new BinaryReader(input),previousRecursionDepth=reader.__tsProtoDecodeDepth??0\
;
if(previousRecursionDepth>=100)throw new globalThis.Error("protobuf decode recursion limit exceeded");reader.__tsProtoDecodeDepth=previousRecursionDepth+1;try{let end=length===void 0?reader.len:reader\
.
pos+length,message=createBaseSchemaResponse_EphemeralResourceSchemasEntry();for(;reader.pos<end;){let tag=reader.uint32();switch(tag>>>3){case 1:{if(tag!==10)break;message.key=reader.string();continue\
}case 2:{
if(tag!==18)break;message.value=Schema.decode(reader,reader.uint32());continue}}if((tag&7)===4||tag===0)break;reader.skip(tag&7)}return message}finally{reader.__tsProtoDecodeDepth=previousRecursionDep\
th}}};
function createBaseDiagnosticsResponse(){return{diagnostics:[]}}var DiagnosticsResponse={encode(message,writer=new BinaryWriter){if(message.diagnostics!==void 0&&message.diagnostics.length!==0)for(let\
 v of message.
diagnostics)Diagnostic.encode(v,writer.uint32(10).fork()).join();return writer},decode(input,length){let reader=input instanceof BinaryReader?input:new BinaryReader(input),previousRecursionDepth=reade\
r.
__tsProtoDecodeDepth??0;if(previousRecursionDepth>=100)throw new globalThis.Error("protobuf decode recursion limit exceeded");reader.__tsProtoDecodeDepth=previousRecursionDepth+1;try{let end=length===\

void 0?reader.len:reader.pos+length,message=createBaseDiagnosticsResponse();for(;reader.pos<end;){let tag=reader.uint32();switch(tag>>>3){case 1:{if(tag!==10)break;let el=Diagnostic.decode(reader,read\
er.
uint32());el!==void 0&&message.diagnostics.push(el);continue}}if((tag&7)===4||tag===0)break;reader.skip(tag&7)}return message}finally{reader.__tsProtoDecodeDepth=previousRecursionDepth}}};function cre\
ateBaseSecondFieldDiagnosticsResponse(){
return{diagnostics:[]}}var SecondFieldDiagnosticsResponse={encode(message,writer=new BinaryWriter){if(message.diagnostics!==void 0&&message.diagnostics.length!==0)for(let v of message.diagnostics)Diag\
nostic.
encode(v,writer.uint32(18).fork()).join();return writer},decode(input,length){let reader=input instanceof BinaryReader?input:new BinaryReader(input),previousRecursionDepth=reader.__tsProtoDecodeDepth?\
?
0;if(previousRecursionDepth>=100)throw new globalThis.Error("protobuf decode recursion limit exceeded");reader.__tsProtoDecodeDepth=previousRecursionDepth+1;try{let end=length===void 0?reader.len:read\
er.
pos+length,message=createBaseSecondFieldDiagnosticsResponse();for(;reader.pos<end;){let tag=reader.uint32();switch(tag>>>3){case 2:{if(tag!==18)break;let el=Diagnostic.decode(reader,reader.uint32());e\
l!==
void 0&&message.diagnostics.push(el);continue}}if((tag&7)===4||tag===0)break;reader.skip(tag&7)}return message}finally{reader.__tsProtoDecodeDepth=previousRecursionDepth}}};function createBaseValidate\
ProviderRequest(){
return{config:void 0}}var ValidateProviderRequest={encode(message,writer=new BinaryWriter){return message.config!==void 0&&DynamicValue.encode(message.config,writer.uint32(10).fork()).join(),writer},d\
ecode(input,length){
let reader=input instanceof BinaryReader?input:new BinaryReader(input),previousRecursionDepth=reader.__tsProtoDecodeDepth??0;if(previousRecursionDepth>=100)throw new globalThis.Error("protobuf decode \
\\
recursion limit exceeded");reader.__tsProtoDecodeDepth=previousRecursionDepth+1;try{let end=length===void 0?reader.len:reader.pos+length,message=createBaseValidateProviderRequest();for(;reader.pos<end\
;){
let tag=reader.uint32();switch(tag>>>3){case 1:{if(tag!==10)break;message.config=DynamicValue.decode(reader,reader.uint32());continue}}if((tag&7)===4||tag===0)break;reader.skip(tag&7)}return message}f\
inally{
reader.__tsProtoDecodeDepth=previousRecursionDepth}}};function createBaseConfigureRequest(){return{config:void 0}}var ConfigureRequest={encode(message,writer=new BinaryWriter){return message.config!==\

void 0&&DynamicValue.encode(message.config,writer.uint32(18).fork()).join(),writer},decode(input,length){let reader=input instanceof BinaryReader?input:new BinaryReader(input),previousRecursionDepth=r\
eader.
__tsProtoDecodeDepth??0;if(previousRecursionDepth>=100)throw new globalThis.Error("protobuf decode recursion limit exceeded");reader.__tsProtoDecodeDepth=previousRecursionDepth+1;try{let end=length===\

void 0?reader.len:reader.pos+length,message=createBaseConfigureRequest();for(;reader.pos<end;){let tag=reader.uint32();switch(tag>>>3){case 2:{if(tag!==18)break;message.config=DynamicValue.decode(read\
er,
reader.uint32());continue}}if((tag&7)===4||tag===0)break;reader.skip(tag&7)}return message}finally{reader.__tsProtoDecodeDepth=previousRecursionDepth}}};function createBaseConfigRequest(){return{typeN\
ame:"",
config:void 0,clientCapabilities:void 0}}var ConfigRequest={encode(message,writer=new BinaryWriter){return message.typeName!==void 0&&message.typeName!==""&&writer.uint32(10).string(message.typeName),\

message.config!==void 0&&DynamicValue.encode(message.config,writer.uint32(18).fork()).join(),message.clientCapabilities!==void 0&&ClientCapabilities.encode(message.clientCapabilities,writer.uint32(26)\
.
fork()).join(),writer},decode(input,length){let reader=input instanceof BinaryReader?input:new BinaryReader(input),previousRecursionDepth=reader.__tsProtoDecodeDepth??0;if(previousRecursionDepth>=100)\

throw new globalThis.Error("protobuf decode recursion limit exceeded");reader.__tsProtoDecodeDepth=previousRecursionDepth+1;try{let end=length===void 0?reader.len:reader.pos+length,message=createBaseC\
onfigRequest();
for(;reader.pos<end;){let tag=reader.uint32();switch(tag>>>3){case 1:{if(tag!==10)break;message.typeName=reader.string();continue}case 2:{if(tag!==18)break;message.config=DynamicValue.decode(reader,re\
ader.
uint32());continue}case 3:{if(tag!==26)break;message.clientCapabilities=ClientCapabilities.decode(reader,reader.uint32());continue}}if((tag&7)===4||tag===0)break;reader.skip(tag&7)}return message}fina\
lly{
reader.__tsProtoDecodeDepth=previousRecursionDepth}}};function createBaseOpenResponse(){return{diagnostics:[],renewAt:void 0,result:void 0,private:new Uint8Array(0)}}var OpenResponse={encode(message,w\
riter=new BinaryWriter){
if(message.diagnostics!==void 0&&message.diagnostics.length!==0)for(let v of message.diagnostics)Diagnostic.encode(v,writer.uint32(10).fork()).join();return message.renewAt!==void 0&&Timestamp.encode(\

message.renewAt,writer.uint32(18).fork()).join(),message.result!==void 0&&DynamicValue.encode(message.result,writer.uint32(26).fork()).join(),message.private!==void 0&&message.private.length!==0&&writ\
er.
uint32(34).bytes(message.private),writer},decode(input,length){let reader=input instanceof BinaryReader?input:new BinaryReader(input),previousRecursionDepth=reader.__tsProtoDecodeDepth??0;if(previousR\
ecursionDepth>=
100)throw new globalThis.Error("protobuf decode recursion limit exceeded");reader.__tsProtoDecodeDepth=previousRecursionDepth+1;try{let end=length===void 0?reader.len:reader.pos+length,message=createB\
aseOpenResponse();
for(;reader.pos<end;){let tag=reader.uint32();switch(tag>>>3){case 1:{if(tag!==10)break;let el=Diagnostic.decode(reader,reader.uint32());el!==void 0&&message.diagnostics.push(el);continue}case 2:{if(t\
ag!==
18)break;message.renewAt=Timestamp.decode(reader,reader.uint32());continue}case 3:{if(tag!==26)break;message.result=DynamicValue.decode(reader,reader.uint32());continue}case 4:{if(tag!==34)break;messa\
ge.
private=reader.bytes();continue}}if((tag&7)===4||tag===0)break;reader.skip(tag&7)}return message}finally{reader.__tsProtoDecodeDepth=previousRecursionDepth}}};function createBasePrivateRequest(){retur\
n{
typeName:"",private:new Uint8Array(0)}}var PrivateRequest={encode(message,writer=new BinaryWriter){return message.typeName!==void 0&&message.typeName!==""&&writer.uint32(10).string(message.typeName),m\
essage.
private!==void 0&&message.private.length!==0&&writer.uint32(18).bytes(message.private),writer},decode(input,length){let reader=input instanceof BinaryReader?input:new BinaryReader(input),previousRecur\
sionDepth=reader.
__tsProtoDecodeDepth??0;if(previousRecursionDepth>=100)throw new globalThis.Error("protobuf decode recursion limit exceeded");reader.__tsProtoDecodeDepth=previousRecursionDepth+1;try{let end=length===\

void 0?reader.len:reader.pos+length,message=createBasePrivateRequest();for(;reader.pos<end;){let tag=reader.uint32();switch(tag>>>3){case 1:{if(tag!==10)break;message.typeName=reader.string();continue\
}case 2:{
if(tag!==18)break;message.private=reader.bytes();continue}}if((tag&7)===4||tag===0)break;reader.skip(tag&7)}return message}finally{reader.__tsProtoDecodeDepth=previousRecursionDepth}}};function create\
BaseRenewResponse(){
return{diagnostics:[],renewAt:void 0,private:new Uint8Array(0)}}var RenewResponse={encode(message,writer=new BinaryWriter){if(message.diagnostics!==void 0&&message.diagnostics.length!==0)for(let v of \
message.
diagnostics)Diagnostic.encode(v,writer.uint32(10).fork()).join();return message.renewAt!==void 0&&Timestamp.encode(message.renewAt,writer.uint32(18).fork()).join(),message.private!==void 0&&message.pr\
ivate.
length!==0&&writer.uint32(26).bytes(message.private),writer},decode(input,length){let reader=input instanceof BinaryReader?input:new BinaryReader(input),previousRecursionDepth=reader.__tsProtoDecodeDe\
pth??
0;if(previousRecursionDepth>=100)throw new globalThis.Error("protobuf decode recursion limit exceeded");reader.__tsProtoDecodeDepth=previousRecursionDepth+1;try{let end=length===void 0?reader.len:read\
er.
pos+length,message=createBaseRenewResponse();for(;reader.pos<end;){let tag=reader.uint32();switch(tag>>>3){case 1:{if(tag!==10)break;let el=Diagnostic.decode(reader,reader.uint32());el!==void 0&&messa\
ge.
diagnostics.push(el);continue}case 2:{if(tag!==18)break;message.renewAt=Timestamp.decode(reader,reader.uint32());continue}case 3:{if(tag!==26)break;message.private=reader.bytes();continue}}if((tag&7)=\
==
4||tag===0)break;reader.skip(tag&7)}return message}finally{reader.__tsProtoDecodeDepth=previousRecursionDepth}}};function createBaseUpgradeRequest(){return{typeName:"",version:0,rawState:void 0}}var U\
pgradeRequest={
encode(message,writer=new BinaryWriter){return message.typeName!==void 0&&message.typeName!==""&&writer.uint32(10).string(message.typeName),message.version!==void 0&&message.version!==0&&writer.uint32\
(
16).int64(message.version),message.rawState!==void 0&&UpgradeRequest_RawState.encode(message.rawState,writer.uint32(26).fork()).join(),writer},decode(input,length){let reader=input instanceof BinaryRe\
ader?
input:new BinaryReader(input),previousRecursionDepth=reader.__tsProtoDecodeDepth??0;if(previousRecursionDepth>=100)throw new globalThis.Error("protobuf decode recursion limit exceeded");reader.__tsPro\
toDecodeDepth=
previousRecursionDepth+1;try{let end=length===void 0?reader.len:reader.pos+length,message=createBaseUpgradeRequest();for(;reader.pos<end;){let tag=reader.uint32();switch(tag>>>3){case 1:{if(tag!==10)b\
reak;
message.typeName=reader.string();continue}case 2:{if(tag!==16)break;message.version=longToNumber(reader.int64());continue}case 3:{if(tag!==26)break;message.rawState=UpgradeRequest_RawState.decode(read\
er,
reader.uint32());continue}}if((tag&7)===4||tag===0)break;reader.skip(tag&7)}return message}finally{reader.__tsProtoDecodeDepth=previousRecursionDepth}}};function createBaseUpgradeRequest_RawState(){re\
turn{
json:new Uint8Array(0)}}var UpgradeRequest_RawState={encode(message,writer=new BinaryWriter){return message.json!==void 0&&message.json.length!==0&&writer.uint32(10).bytes(message.json),writer},decode\
(input,length){
let reader=input instanceof BinaryReader?input:new BinaryReader(input),previousRecursionDepth=reader.__tsProtoDecodeDepth??0;if(previousRecursionDepth>=100)throw new globalThis.Error("protobuf decode \
\\
recursion limit exceeded");reader.__tsProtoDecodeDepth=previousRecursionDepth+1;try{let end=length===void 0?reader.len:reader.pos+length,message=createBaseUpgradeRequest_RawState();for(;reader.pos<end\
;){
let tag=reader.uint32();switch(tag>>>3){case 1:{if(tag!==10)break;message.json=reader.bytes();continue}}if((tag&7)===4||tag===0)break;reader.skip(tag&7)}return message}finally{reader.__tsProtoDecodeDe\
pth=
previousRecursionDepth}}};function createBaseReadRequest(){return{typeName:"",currentState:void 0}}var ReadRequest={encode(message,writer=new BinaryWriter){return message.typeName!==void 0&&message.ty\
peName!==
""&&writer.uint32(10).string(message.typeName),message.currentState!==void 0&&DynamicValue.encode(message.currentState,writer.uint32(18).fork()).join(),writer},decode(input,length){let reader=input in\
stanceof
BinaryReader?input:new BinaryReader(input),previousRecursionDepth=reader.__tsProtoDecodeDepth??0;if(previousRecursionDepth>=100)throw new globalThis.Error("protobuf decode recursion limit exceeded");r\
eader.
__tsProtoDecodeDepth=previousRecursionDepth+1;try{let end=length===void 0?reader.len:reader.pos+length,message=createBaseReadRequest();for(;reader.pos<end;){let tag=reader.uint32();switch(tag>>>3){cas\
e 1:{
if(tag!==10)break;message.typeName=reader.string();continue}case 2:{if(tag!==18)break;message.currentState=DynamicValue.decode(reader,reader.uint32());continue}}if((tag&7)===4||tag===0)break;reader.sk\
ip(
tag&7)}return message}finally{reader.__tsProtoDecodeDepth=previousRecursionDepth}}};function createBaseStateResponse(){return{state:void 0,diagnostics:[]}}var StateResponse={encode(message,writer=new \
BinaryWriter){
if(message.state!==void 0&&DynamicValue.encode(message.state,writer.uint32(10).fork()).join(),message.diagnostics!==void 0&&message.diagnostics.length!==0)for(let v of message.diagnostics)Diagnostic.e\
ncode(
v,writer.uint32(18).fork()).join();return writer},decode(input,length){let reader=input instanceof BinaryReader?input:new BinaryReader(input),previousRecursionDepth=reader.__tsProtoDecodeDepth??0;if(p\
reviousRecursionDepth>=
100)throw new globalThis.Error("protobuf decode recursion limit exceeded");reader.__tsProtoDecodeDepth=previousRecursionDepth+1;try{let end=length===void 0?reader.len:reader.pos+length,message=createB\
aseStateResponse();
for(;reader.pos<end;){let tag=reader.uint32();switch(tag>>>3){case 1:{if(tag!==10)break;message.state=DynamicValue.decode(reader,reader.uint32());continue}case 2:{if(tag!==18)break;let el=Diagnostic.d\
ecode(
reader,reader.uint32());el!==void 0&&message.diagnostics.push(el);continue}}if((tag&7)===4||tag===0)break;reader.skip(tag&7)}return message}finally{reader.__tsProtoDecodeDepth=previousRecursionDepth}}\
};
function createBasePlanRequest(){return{typeName:"",priorState:void 0,config:void 0,priorPrivate:new Uint8Array(0),clientCapabilities:void 0,plannedPrivate:new Uint8Array(0)}}var PlanRequest={encode(m\
essage,writer=new BinaryWriter){
return message.typeName!==void 0&&message.typeName!==""&&writer.uint32(10).string(message.typeName),message.priorState!==void 0&&DynamicValue.encode(message.priorState,writer.uint32(18).fork()).join()\
,
message.config!==void 0&&DynamicValue.encode(message.config,writer.uint32(34).fork()).join(),message.priorPrivate!==void 0&&message.priorPrivate.length!==0&&writer.uint32(42).bytes(message.priorPrivat\
e),
message.clientCapabilities!==void 0&&ClientCapabilities.encode(message.clientCapabilities,writer.uint32(58).fork()).join(),message.plannedPrivate!==void 0&&message.plannedPrivate.length!==0&&writer.ui\
nt32(
74).bytes(message.plannedPrivate),writer},decode(input,length){let reader=input instanceof BinaryReader?input:new BinaryReader(input),previousRecursionDepth=reader.__tsProtoDecodeDepth??0;if(previousR\
ecursionDepth>=
100)throw new globalThis.Error("protobuf decode recursion limit exceeded");reader.__tsProtoDecodeDepth=previousRecursionDepth+1;try{let end=length===void 0?reader.len:reader.pos+length,message=createB\
asePlanRequest();
for(;reader.pos<end;){let tag=reader.uint32();switch(tag>>>3){case 1:{if(tag!==10)break;message.typeName=reader.string();continue}case 2:{if(tag!==18)break;message.priorState=DynamicValue.decode(reade\
r,
reader.uint32());continue}case 4:{if(tag!==34)break;message.config=DynamicValue.decode(reader,reader.uint32());continue}case 5:{if(tag!==42)break;message.priorPrivate=reader.bytes();continue}case 7:{i\
f(tag!==
58)break;message.clientCapabilities=ClientCapabilities.decode(reader,reader.uint32());continue}case 9:{if(tag!==74)break;message.plannedPrivate=reader.bytes();continue}}if((tag&7)===4||tag===0)break;r\
eader.
skip(tag&7)}return message}finally{reader.__tsProtoDecodeDepth=previousRecursionDepth}}};function createBasePlanResponse(){return{plannedState:void 0,requiresReplace:[],plannedPrivate:new Uint8Array(0\
),
diagnostics:[]}}var PlanResponse={encode(message,writer=new BinaryWriter){if(message.plannedState!==void 0&&DynamicValue.encode(message.plannedState,writer.uint32(10).fork()).join(),message.requiresRe\
place!==
void 0&&message.requiresReplace.length!==0)for(let v of message.requiresReplace)AttributePath.encode(v,writer.uint32(18).fork()).join();if(message.plannedPrivate!==void 0&&message.plannedPrivate.lengt\
h!==
0&&writer.uint32(26).bytes(message.plannedPrivate),message.diagnostics!==void 0&&message.diagnostics.length!==0)for(let v of message.diagnostics)Diagnostic.encode(v,writer.uint32(34).fork()).join();re\
turn writer},
decode(input,length){let reader=input instanceof BinaryReader?input:new BinaryReader(input),previousRecursionDepth=reader.__tsProtoDecodeDepth??0;if(previousRecursionDepth>=100)throw new globalThis.Er\
ror(
"protobuf decode recursion limit exceeded");reader.__tsProtoDecodeDepth=previousRecursionDepth+1;try{let end=length===void 0?reader.len:reader.pos+length,message=createBasePlanResponse();for(;reader.p\
os<
end;){let tag=reader.uint32();switch(tag>>>3){case 1:{if(tag!==10)break;message.plannedState=DynamicValue.decode(reader,reader.uint32());continue}case 2:{if(tag!==18)break;let el=AttributePath.decode(\

reader,reader.uint32());el!==void 0&&message.requiresReplace.push(el);continue}case 3:{if(tag!==26)break;message.plannedPrivate=reader.bytes();continue}case 4:{if(tag!==34)break;let el=Diagnostic.deco\
de(
reader,reader.uint32());el!==void 0&&message.diagnostics.push(el);continue}}if((tag&7)===4||tag===0)break;reader.skip(tag&7)}return message}finally{reader.__tsProtoDecodeDepth=previousRecursionDepth}}\
};
function createBaseApplyRequest(){return{typeName:"",plannedState:void 0,config:void 0}}var ApplyRequest={encode(message,writer=new BinaryWriter){return message.typeName!==void 0&&message.typeName!=="\
"&&
writer.uint32(10).string(message.typeName),message.plannedState!==void 0&&DynamicValue.encode(message.plannedState,writer.uint32(26).fork()).join(),message.config!==void 0&&DynamicValue.encode(message\
.
config,writer.uint32(34).fork()).join(),writer},decode(input,length){let reader=input instanceof BinaryReader?input:new BinaryReader(input),previousRecursionDepth=reader.__tsProtoDecodeDepth??0;if(pre\
viousRecursionDepth>=
100)throw new globalThis.Error("protobuf decode recursion limit exceeded");reader.__tsProtoDecodeDepth=previousRecursionDepth+1;try{let end=length===void 0?reader.len:reader.pos+length,message=createB\
aseApplyRequest();
for(;reader.pos<end;){let tag=reader.uint32();switch(tag>>>3){case 1:{if(tag!==10)break;message.typeName=reader.string();continue}case 3:{if(tag!==26)break;message.plannedState=DynamicValue.decode(rea\
der,
reader.uint32());continue}case 4:{if(tag!==34)break;message.config=DynamicValue.decode(reader,reader.uint32());continue}}if((tag&7)===4||tag===0)break;reader.skip(tag&7)}return message}finally{reader.\

__tsProtoDecodeDepth=previousRecursionDepth}}};function createBaseApplyResponse(){return{newState:void 0,diagnostics:[]}}var ApplyResponse={encode(message,writer=new BinaryWriter){if(message.newState!\
==
void 0&&DynamicValue.encode(message.newState,writer.uint32(10).fork()).join(),message.diagnostics!==void 0&&message.diagnostics.length!==0)for(let v of message.diagnostics)Diagnostic.encode(v,writer.u\
int32(
26).fork()).join();return writer},decode(input,length){let reader=input instanceof BinaryReader?input:new BinaryReader(input),previousRecursionDepth=reader.__tsProtoDecodeDepth??0;if(previousRecursion\
Depth>=
100)throw new globalThis.Error("protobuf decode recursion limit exceeded");reader.__tsProtoDecodeDepth=previousRecursionDepth+1;try{let end=length===void 0?reader.len:reader.pos+length,message=createB\
aseApplyResponse();
for(;reader.pos<end;){let tag=reader.uint32();switch(tag>>>3){case 1:{if(tag!==10)break;message.newState=DynamicValue.decode(reader,reader.uint32());continue}case 3:{if(tag!==26)break;let el=Diagnosti\
c.
decode(reader,reader.uint32());el!==void 0&&message.diagnostics.push(el);continue}}if((tag&7)===4||tag===0)break;reader.skip(tag&7)}return message}finally{reader.__tsProtoDecodeDepth=previousRecursion\
Depth}}};
function createBaseImportRequest(){return{}}var ImportRequest={encode(_,writer=new BinaryWriter){return writer},decode(input,length){let reader=input instanceof BinaryReader?input:new BinaryReader(inp\
ut),
previousRecursionDepth=reader.__tsProtoDecodeDepth??0;if(previousRecursionDepth>=100)throw new globalThis.Error("protobuf decode recursion limit exceeded");reader.__tsProtoDecodeDepth=previousRecursio\
nDepth+
1;try{let end=length===void 0?reader.len:reader.pos+length,message=createBaseImportRequest();for(;reader.pos<end;){let tag=reader.uint32();if(tag>>>3,(tag&7)===4||tag===0)break;reader.skip(tag&7)}retu\
rn message}finally{
reader.__tsProtoDecodeDepth=previousRecursionDepth}}};function longToNumber(int64){let num=globalThis.Number(int64.toString());if(num>globalThis.Number.MAX_SAFE_INTEGER)throw new globalThis.Error("Val\
\\
ue is larger than Number.MAX_SAFE_INTEGER");if(num<globalThis.Number.MIN_SAFE_INTEGER)throw new globalThis.Error("Value is smaller than Number.MIN_SAFE_INTEGER");return num}function valueOf(value){try\
{return decodeValue(value?.msgpack)}catch{throw new Refusal("Unsupported value",'The Sublet provider cannot take a map or an object with the key "__proto__".')}}function wireValue(value){
return{msgpack:encodeValue(value)}}function wirePath(attribute){return{steps:[{attributeName:attribute}]}}function wireTime(at){return at===null?void 0:{seconds:Math.floor(at/1e3),nanos:Math.floor(at%\

1e3)*1e6}}function wireDiagnostics(diagnostics){return diagnostics.map(({severity,summary,detail,attribute})=>({severity:severity==="error"?Diagnostic_Severity.ERROR:Diagnostic_Severity.WARNING,summar\
y,
detail,attribute:attribute===void 0?void 0:wirePath(attribute)}))}function diagnosticOf(error){return error instanceof Refusal?error.diagnostic:{severity:"error",summary:"The Sublet provider hit a fau\
\\
lt",detail:\`An unexpected \${error instanceof Error?error.name:"error"} occurred.\`}}function wireSchema({description,attributes},version=0){let described=Object.entries(attributes).map(([name,attribute\
])=>({
name,type:Buffer.from(JSON.stringify(attribute.type)),description:attribute.description,[attribute.use]:!0,sensitive:attribute.sensitive,writeOnly:attribute.writeOnly}));return{version,block:{descript\
ion,
attributes:described}}}function method(request,response,handle){return async bytes=>{try{return response.encode(await handle(request.decode(bytes))).finish()}catch(error){return response.encode({diagn\
ostics:wireDiagnostics(
[diagnosticOf(error)])}).finish()}}}function named(resources,typeName=""){let resource=Object.hasOwn(resources,typeName)?resources[typeName]:void 0;if(resource)return resource;throw new Refusal("Unkno\
\\
wn resource type",\`The Sublet provider has no "\${typeName}".\`)}function textOf(bytes){return Buffer.from(bytes??[]).toString()}function providerMethods(provider2){let schemas=(resources,schemaOf)=>Obj\
ect.
fromEntries(Object.entries(resources).map(([name,resource])=>[name,schemaOf(resource)]));return{GetProviderSchema:async()=>SchemaResponse.encode({provider:wireSchema(provider2.schema),resourceSchemas:\
schemas(
provider2.resources,({schema,stateVersion})=>wireSchema(schema,stateVersion)),ephemeralResourceSchemas:schemas(provider2.ephemeralResources,({schema})=>wireSchema(schema)),serverCapabilities:{getProvi\
derSchemaOptional:!0}}).
finish(),ValidateProviderConfig:method(ValidateProviderRequest,SecondFieldDiagnosticsResponse,({config})=>({diagnostics:wireDiagnostics(provider2.validate(valueOf(config)??{}))})),ConfigureProvider:me\
thod(
ConfigureRequest,DiagnosticsResponse,({config})=>(provider2.configure(valueOf(config)??{}),{}))}}function ephemeralMethods({ephemeralResources:resources},interrupted){return{ValidateEphemeralResourceC\
onfig:method(
ConfigRequest,DiagnosticsResponse,({typeName,config})=>({diagnostics:wireDiagnostics(named(resources,typeName).validate(valueOf(config)??{}))})),OpenEphemeralResource:method(ConfigRequest,OpenResponse\
,
async({typeName,config})=>{let{result,handle,renewAt}=await named(resources,typeName).open(valueOf(config)??{},interrupted());return{result:wireValue(result),private:Buffer.from(handle),renewAt:wireTi\
me(
renewAt)}}),RenewEphemeralResource:method(PrivateRequest,RenewResponse,async request=>({private:request.private,renewAt:wireTime(await named(resources,request.typeName).renew(textOf(request.private)))\
})),
CloseEphemeralResource:method(PrivateRequest,DiagnosticsResponse,async request=>({diagnostics:wireDiagnostics(await named(resources,request.typeName).close(textOf(request.private)))}))}}function plan(\
{
resources},request){let[prior,config]=[valueOf(request.priorState),valueOf(request.config)];if(config===null)return{plannedState:wireValue(null)};let carriesNotes=request.clientCapabilities?.storePlan\
nedPrivate===
!0,note=textOf(request.plannedPrivate)||(prior===null?textOf(request.priorPrivate):""),made=named(resources,request.typeName).plan({prior,config,carriesNotes,note:carriesNotes&&note||null});return{pla\
nnedState:wireValue(
made.planned),requiresReplace:made.replaceFor?.map(wirePath),plannedPrivate:Buffer.from(made.note??""),diagnostics:wireDiagnostics(made.warnings??[])}}function managedMethods(provider2){let{resources}\
=provider2;
return{ValidateResourceConfig:method(ConfigRequest,DiagnosticsResponse,({typeName,clientCapabilities})=>{let allowsWriteOnly=clientCapabilities?.writeOnlyAttributesAllowed===!0;return{diagnostics:wire\
Diagnostics(
named(resources,typeName).validate({allowsWriteOnly}))}}),UpgradeResourceState:method(UpgradeRequest,StateResponse,({typeName,version=0,rawState})=>{if(version<=named(resources,typeName).stateVersion)\

return{state:{json:rawState?.json}};throw new Refusal("State from a newer provider",\`A newer Sublet provider wrote this \${typeName}. Upgrade the provider.\`)}),ReadResource:method(ReadRequest,StateResp\
onse,
({currentState})=>({state:currentState})),PlanResourceChange:method(PlanRequest,PlanResponse,request=>plan(provider2,request)),ApplyResourceChange:method(ApplyRequest,ApplyResponse,({typeName,plannedS\
tate,
config})=>{let planned=valueOf(plannedState);return{newState:wireValue(planned&&named(resources,typeName).apply(planned,valueOf(config)??{}))}}),ImportResourceState:method(ImportRequest,SecondFieldDia\
gnosticsResponse,
()=>{throw new Refusal("Nothing to import","The Sublet provider's resources exist in state alone.")})}}function createMethods(provider2,interrupted){return{...providerMethods(provider2),...ephemeralMe\
thods(
provider2,interrupted),...managedMethods(provider2)}}var PROVIDER_SERVICE="/tfplugin6.Provider/",SHUTDOWN="/plugin.GRPCController/Shutdown",STDIO="/plugin.GRPCStdio/StreamStdio",EMPTY=new Uint8Array,O\
RPHAN_CHECK_MS=500;function serve(provider2){(0,import_node_events.setMaxListeners)(
0);let interrupt=new AbortController,shutdown,shutDown=()=>shutdown??=provider2.shutDown(),exit=(code=0)=>{shutDown().then(()=>process.exit(code))},methods=new Map(Object.entries(createMethods(provide\
r2,
()=>interrupt.signal)).map(([name,method2])=>[PROVIDER_SERVICE+name,method2]));methods.set(\`\${PROVIDER_SERVICE}StopProvider\`,async()=>(interrupt.abort(),interrupt=new AbortController,EMPTY)),methods.s\
et(
SHUTDOWN,()=>shutDown().then(()=>EMPTY));let server=listen();server.on("stream",(stream,{":path":path=""})=>{stream.on("error",()=>{}),path!==STDIO&&(path===SHUTDOWN&&stream.once("close",()=>exit()),s\
erveCall(
stream,methods.get(path)))}),server.on("session",session2=>session2.once("close",()=>exit()));let parent=process.ppid;setInterval(()=>process.ppid!==parent&&exit(),ORPHAN_CHECK_MS);for(let signal of["\
\\
SIGINT","SIGTERM","SIGHUP"])process.on(signal,()=>{});for(let pipe of[process.stdout,process.stderr])pipe.on("error",()=>{});process.on("uncaughtException",error=>{process.stderr.write(\`[ERROR] \${diag\
nosticOf(
error).detail}
\`),exit(1)})}init_errors();init_errors();var EXPLANATIONS={unreachable:{summary:"The Sublet broker cannot be reached",provider:'"address"'},unexpected_reply:{summary:"The address is not a Sublet broke\
r",provider:'"address"'},not_found:{summary:"\\
The address is not a Sublet broker",provider:'"address"'},tls_failed:{summary:"No TLS connection to the Sublet broker",provider:'"address" and "ca_cert_file"'},invalid_token:{summary:"The Sublet broke\
\\
r refused the token",provider:'"token"'},unknown_signing_key:{summary:"The Sublet broker refused the token",provider:'"token"'},role_not_allowed:{summary:"The role is unknown or not allowed",attribute\
:"\\
role"},quota_exceeded:{summary:"Too many live leases",attribute:"role"},provider_refused:{summary:"The credential was refused at its source",attribute:"role"},provider_unavailable:{summary:"The creden\
\\
tial's source is unavailable",attribute:"role"},invalid_params:{summary:"The params were refused",attribute:"params"},lock_held:{summary:"The lock is held by someone else",attribute:"role"},caller_blo\
cked:{
summary:"An operator has blocked this caller"},run_ended:{summary:"The Sublet run has ended"}};function explainInvalidRequest(message){let summary="The Sublet broker refused the request";return messag\
e.
startsWith("labels")?{summary,provider:'"labels"'}:message.startsWith("heartbeat_timeout")?{summary,provider:'"heartbeat_timeout"'}:{summary,attribute:message.startsWith("role")?"role":"params"}}funct\
ion explainInvalidSettings(message){
return{summary:"The Sublet provider is misconfigured",provider:/CA certificate/.test(message)?'"ca_cert_file"':/SUBLET_ADDR/.test(message)?'"address"':/token/i.test(message)?'"token"':void 0}}function\
 explanationOf({
code,message}){return code==="invalid_request"||code==="body_too_large"?explainInvalidRequest(message):code==="invalid_settings"?explainInvalidSettings(message):EXPLANATIONS[code]??{summary:"The lease\
\\
 could not be opened"}}function refusalOf(error,interrupted){if(interrupted.aborted)return new Refusal("Interrupted","Terraform was told to stop before the lease was opened.");if(!(error instanceof Su\
bletError))
return error;let{summary,attribute,provider:provider2}=explanationOf(error);return new Refusal(summary,error.message+(provider2?\`

In provider "sublet", see \${provider2}.\`:""),attribute)}var SCHEMA={description:"A credential that is renewed while Terraform needs it and revoked afterwards. It reaches neither plan nor state.",attri\
butes:{role:{type:"string",use:"required",description:"T\\
he role to lease."},params:{type:["map","string"],use:"optional",description:"The params that the role takes."},data:{type:["map","string"],use:"computed",sensitive:!0,description:"The secret. A value\
\\
 that is not text is JSON."},data_json:{type:"string",use:"computed",sensitive:!0,description:"The secret as one JSON object."},env:{type:["map","string"],use:"computed",sensitive:!0,description:"The \
\\
secret by the role's env mapping."},id:{type:"string",use:"computed",description:"The lease's id."},run_id:{type:"string",use:"computed",description:"Its run's id."},expires_at:{type:"string",use:"com\
\\
puted",description:"When it would die without renewal, as of the open. Null if never."},max_expires_at:{type:"string",use:"computed",description:"The latest that renewal can reach, if known at the ope\
\\
n."},revocable:{type:"bool",use:"computed",description:"Whether closing the lease stops the credential from working."},guarded:{type:"bool",use:"computed",description:"Whether the credential dies even\
\\
 if the broker is destroyed."}}},RENEW_TIMEOUT_MS=2e3,RENEW_RETRY_MS=1e3,MIN_RENEW_DELAY_MS=250,CLOSE_TIMEOUT_MS=8e3;function resultOf(lease,{role,params}){let{id,run_id,expires_at,max_expires_at,revo\
cable,
guarded,env}=lease,texts=Object.entries(lease.data).map(([field,value])=>[field,typeof value=="string"?value:JSON.stringify(value)]),secret={data:Object.fromEntries(texts),data_json:JSON.stringify(lea\
se.
data),env};return{role,params,id,run_id,expires_at,max_expires_at,revocable,guarded,...secret}}function renewAtOf({renew_at}){return renew_at===null?null:Math.max(Date.parse(renew_at),Date.now()+MIN_R\
ENEW_DELAY_MS)}
function lostWarning(id,reason){return{severity:"warning",summary:"A Sublet lease was lost",detail:\`The credential of \${id} stopped working before Terraform had done with it. Reason: \${reason}.\`}}func\
tion unconfirmedWarning(id,cause){
return{severity:"warning",summary:"A Sublet lease is not revoked yet",detail:\`The credential of \${id} may still work for a while. \${cause}\`.trim()}}async function closeAtBroker(session2,id){try{let{st\
ate,
last_error}=await(await session2.run()).close(id,{signal:AbortSignal.timeout(CLOSE_TIMEOUT_MS)});return state==="revoking"||state==="stuck"?[unconfirmedWarning(id,\`The broker keeps trying to revoke it\
\\
. \${last_error??""}\`)]:[]}catch(error){let cause=error instanceof SubletError?error.message:"The broker did not answer, and revokes it when the run ends.";return[unconfirmedWarning(id,cause)]}}functio\
n createLeaseResource(session2,secrets2){
return{schema:SCHEMA,validate:({role})=>role===""?[{severity:"error",summary:"Empty role",detail:"Name the role to lease.",attribute:"role"}]:[],async open(config,signal){try{let lease=await(await ses\
sion2.
run(signal)).open(config.role,{params:withoutNulls(config.params),signal});return secrets2.remember(lease),{result:resultOf(lease,config),handle:lease.id,renewAt:renewAtOf(lease)}}catch(error){throw r\
efusalOf(
error,signal)}},async renew(id){try{return renewAtOf(await(await session2.run()).renew(id,{signal:AbortSignal.timeout(RENEW_TIMEOUT_MS)}))}catch{return session2.lossOf(id)===void 0?Date.now()+RENEW_RE\
TRY_MS:
null}},async close(id){let warnings=await closeAtBroker(session2,id),loss=session2.lossOf(id);return loss===void 0?warnings:[lostWarning(id,loss),...warnings]}}}var import_node_crypto2=require("node:c\
rypto");var SCHEMA2={description:"Captures a value, which may be ephemeral, into state.",attributes:{input:{type:"dynamic",use:"optional",writeOnly:!0,description:"The value to capture at apply."},ver\
sion:{type:"\\
dynamic",use:"optional",description:"If set, capture again only when this changes, and not whenever the input does."},sensitive:{type:"bool",use:"optional",description:"Keep the value in sensitive_out\
\\
put, and not in output."},replace:{type:"bool",use:"optional",description:"Replace the resource for each capture, and do not update it."},output:{type:"dynamic",use:"computed",description:"The capture\
\\
d value, unless it is sensitive."},sensitive_output:{type:"dynamic",use:"computed",sensitive:!0,description:"The captured value, if it is sensitive."},revision:{type:"string",use:"computed",descriptio\
n:"\\
A fresh random id for each capture."}}},NEEDS_WRITE_ONLY={severity:"error",summary:"sublet_store needs Terraform 1.11 or later",detail:"Its input is a write-only argument, which came with Terraform 1.\
\\
11 and OpenTofu 1.11. sublet_lease works without it."},KEEP="keep";function storedIn(state){return state.sensitive===!0?state.sensitive_output:state.output}function holding(config,value,revision){let[\

output,sensitive_output]=config.sensitive===!0?[null,value]:[value,null],input=isNull(config.input)?config.input:null;return{...config,input,output,sensitive_output,revision}}function isOutdated(prior\
,config){
return isNull(config.version)?!isSame(config.input,storedIn(prior)):!isSame(config.version,prior.version)}function secretWarnings(secrets2,input){let secret=secrets2.findIn(input);if(!secret)return[];\

let fate=secret.revocable?", although it is about to be revoked":"";return[{severity:"warning",summary:"A leased secret goes into state",detail:\`The input holds the field "\${secret.field}" of a lease \
\\
of the role "\${secret.role}". It will be in state in the clear\${fate}. Store only what names a credential, such as its username or serial number.\`,attribute:"input"}]}function plan2(secrets2,{prior,co\
nfig,
carriesNotes,note}){for(let attribute of["sensitive","replace"])if(isUnknown(config[attribute]))throw new Refusal(\`Unknown "\${attribute}"\`,\`The value of "\${attribute}" must be known when planning.\`,at\
tribute);
let captures=note===null?prior===null||isOutdated(prior,config):note!==KEEP;if(prior&&!captures)return{planned:holding(config,storedIn(prior),prior.revision),note:carriesNotes?KEEP:void 0};let revisio\
n=carriesNotes&&
(prior===null||isWhollyKnown(config.version))?note!==null&&note!==KEEP?note:(0,import_node_crypto2.randomUUID)():void 0;return{planned:holding(config,UNKNOWN,revision??UNKNOWN),replaceFor:prior&&confi\
g.
replace===!0?["revision"]:[],note:revision,warnings:secretWarnings(secrets2,config.input)}}function createStoreResource(secrets2){return{schema:SCHEMA2,stateVersion:0,validate:({allowsWriteOnly})=>all\
owsWriteOnly?
[]:[NEEDS_WRITE_ONLY],plan:request=>plan2(secrets2,request),apply(planned,config){return isUnknown(storedIn(planned))?holding(planned,config.input,isUnknown(planned.revision)?(0,import_node_crypto2.ra\
ndomUUID)():
planned.revision):planned}}}var PUBLIC_FIELDS=new Set(["username","user","accessor","policies","scope","serial_number","certificate","issuing_ca","ca_chain","authority_key_id","private_key_type","sign\
ed_key","arn","expiration","\\
lock_id","lock_path"]),MIN_DISTINCT_LENGTH=8;function textsIn(value){return typeof value=="string"?value===""?[]:[value]:typeof value=="object"&&value!==null?Object.values(value).flatMap(textsIn):[]}f\
unction isPublic(field,data){
return PUBLIC_FIELDS.has(field)||field==="access_key"&&"secret_key"in data}function secretsOf({data}){return Object.entries(data).flatMap(([field,value])=>isPublic(field,data)?[]:textsIn(value).map(te\
xt=>({
field,text})))}function base64FormsOf(secret){let bytes=Buffer.from(secret),embedded=[0,1,2].map(before=>Buffer.concat([Buffer.alloc(before),bytes]).toString("base64").slice(Math.ceil(before*4/3),Math\
.
floor((before+bytes.length)*4/3))),wrapped=[/.{8,64}/g,/.{8,76}/g].flatMap(line=>embedded[0]?.match(line)??[]);return[bytes.toString("base64"),...embedded,...wrapped]}function formsOf(secret){if(secre\
t.
length<MIN_DISTINCT_LENGTH)return[secret];let inJson=JSON.stringify(secret).slice(1,-1),inGoJson=inJson.replace(/[&<>]/g,character=>\`\\\\u00\${character.charCodeAt(0).toString(16)}\`),inQuery=new URLSearc\
hParams(
{s:secret}).toString().slice(2),inPath=encodeURIComponent(secret.toWellFormed());return[...new Set([secret,inJson,inGoJson,inQuery,inPath,...base64FormsOf(secret)])]}var Secrets=class{#known=[];rememb\
er(lease){for(let secret of secretsOf(lease))this.#known.push({...secret,role:lease.role,revocable:lease.revocable})}findIn(value){let texts=leavesOf(value).filter(leaf=>typeof leaf==
"string");return this.#known.find(({text:secret})=>secret.length<MIN_DISTINCT_LENGTH?texts.includes(secret):formsOf(secret).some(form=>texts.some(text=>text.includes(form))))}};var END_TIMEOUT_MS=1e4,\
Session=class{#losses=new Map;#over=new AbortController;#config;#run;configure(config){this.#config=config}run(signal){return this.#run??=this.#start(signal).catch(error=>{throw this.#run=
void 0,error}),this.#run}lossOf(leaseId){return this.#losses.get(leaseId)}async end(){this.#over.abort();let run=await this.#run?.catch(()=>{});await run?.end({signal:AbortSignal.timeout(END_TIMEOUT_M\
S)}).
catch(()=>{process.stderr.write(\`[WARN] The broker did not confirm the end of \${run.id}. Its leases are revoked once no process sends its heartbeats.
\`)})}async#start(signal){if(!this.#config)throw new Refusal("The Sublet provider is not configured","Terraform opened a lease before it configured the provider.");let options=runOptionsOf(this.#config\
),
{startRun:startRun2}=await Promise.resolve().then(()=>(init_start_run(),start_run_exports));return startRun2({...options,signal:AbortSignal.any([this.#over.signal,...signal?[signal]:[]]),onLost:({id,r\
eason})=>this.#losses.
set(id,reason)})}};var session=new Session,secrets=new Secrets,provider={schema:PROVIDER_SCHEMA,ephemeralResources:{sublet_lease:createLeaseResource(session,secrets)},resources:{sublet_store:createSto\
reResource(secrets)},
validate:validateConfig,configure:config=>session.configure(config),shutDown:()=>session.end()};serve(provider);
`}}});var require_error=__commonJS({"node_modules/commander/lib/error.js"(exports2){init_define_EMBEDDED_CONSOLE();init_define_EMBEDDED_FILES();var CommanderError2=class extends Error{constructor(exitCode,code,message){
super(message),Error.captureStackTrace(this,this.constructor),this.name=this.constructor.name,this.code=code,this.exitCode=exitCode,this.nestedError=void 0}},InvalidArgumentError2=class extends CommanderError2{constructor(message){
super(1,"commander.invalidArgument",message),Error.captureStackTrace(this,this.constructor),this.name=this.constructor.name}};exports2.CommanderError=CommanderError2;exports2.InvalidArgumentError=InvalidArgumentError2}});var require_argument=__commonJS({"node_modules/commander/lib/argument.js"(exports2){init_define_EMBEDDED_CONSOLE();init_define_EMBEDDED_FILES();var{InvalidArgumentError:InvalidArgumentError2}=require_error(),
Argument2=class{constructor(name,description){switch(this.description=description||"",this.variadic=!1,this.parseArg=void 0,this.defaultValue=void 0,this.defaultValueDescription=void 0,this.argChoices=
void 0,name[0]){case"<":this.required=!0,this._name=name.slice(1,-1);break;case"[":this.required=!1,this._name=name.slice(1,-1);break;default:this.required=!0,this._name=name;break}this._name.endsWith(
"...")&&(this.variadic=!0,this._name=this._name.slice(0,-3))}name(){return this._name}_collectValue(value,previous){return previous===this.defaultValue||!Array.isArray(previous)?[value]:(previous.push(
value),previous)}default(value,description){return this.defaultValue=value,this.defaultValueDescription=description,this}argParser(fn){return this.parseArg=fn,this}choices(values){return this.argChoices=
values.slice(),this.parseArg=(arg,previous)=>{if(!this.argChoices.includes(arg))throw new InvalidArgumentError2(`Allowed choices are ${this.argChoices.join(", ")}.`);return this.variadic?this._collectValue(
arg,previous):arg},this}argRequired(){return this.required=!0,this}argOptional(){return this.required=!1,this}};function humanReadableArgName(arg){let nameOutput=arg.name()+(arg.variadic===!0?"...":"");
return arg.required?"<"+nameOutput+">":"["+nameOutput+"]"}exports2.Argument=Argument2;exports2.humanReadableArgName=humanReadableArgName}});var require_help=__commonJS({"node_modules/commander/lib/help.js"(exports2){init_define_EMBEDDED_CONSOLE();init_define_EMBEDDED_FILES();var{humanReadableArgName}=require_argument(),Help2=class{constructor(){
this.helpWidth=void 0,this.minWidthToWrap=40,this.sortSubcommands=!1,this.sortOptions=!1,this.showGlobalOptions=!1}prepareContext(contextOptions){this.helpWidth=this.helpWidth??contextOptions.helpWidth??
80}visibleCommands(cmd){let visibleCommands=cmd.commands.filter(cmd2=>!cmd2._hidden),helpCommand=cmd._getHelpCommand();return helpCommand&&!helpCommand._hidden&&visibleCommands.push(helpCommand),this.
sortSubcommands&&visibleCommands.sort((a,b)=>a.name().localeCompare(b.name())),visibleCommands}compareOptions(a,b){let getSortKey=option=>option.short?option.short.replace(/^-/,""):option.long.replace(
/^--/,"");return getSortKey(a).localeCompare(getSortKey(b))}visibleOptions(cmd){let visibleOptions=cmd.options.filter(option=>!option.hidden),helpOption=cmd._getHelpOption();if(helpOption&&!helpOption.
hidden){let removeShort=helpOption.short&&cmd._findOption(helpOption.short),removeLong=helpOption.long&&cmd._findOption(helpOption.long);!removeShort&&!removeLong?visibleOptions.push(helpOption):helpOption.
long&&!removeLong?visibleOptions.push(cmd.createOption(helpOption.long,helpOption.description)):helpOption.short&&!removeShort&&visibleOptions.push(cmd.createOption(helpOption.short,helpOption.description))}
return this.sortOptions&&visibleOptions.sort(this.compareOptions),visibleOptions}visibleGlobalOptions(cmd){if(!this.showGlobalOptions)return[];let globalOptions=[];for(let ancestorCmd=cmd.parent;ancestorCmd;ancestorCmd=
ancestorCmd.parent){let visibleOptions=ancestorCmd.options.filter(option=>!option.hidden);globalOptions.push(...visibleOptions)}return this.sortOptions&&globalOptions.sort(this.compareOptions),globalOptions}visibleArguments(cmd){
return cmd._argsDescription&&cmd.registeredArguments.forEach(argument=>{argument.description=argument.description||cmd._argsDescription[argument.name()]||""}),cmd.registeredArguments.find(argument=>argument.
description)?cmd.registeredArguments:[]}subcommandTerm(cmd){let args2=cmd.registeredArguments.map(arg=>humanReadableArgName(arg)).join(" ");return cmd._name+(cmd._aliases[0]?"|"+cmd._aliases[0]:"")+(cmd.
options.length?" [options]":"")+(args2?" "+args2:"")}optionTerm(option){return option.flags}argumentTerm(argument){return argument.name()}longestSubcommandTermLength(cmd,helper){return helper.visibleCommands(
cmd).reduce((max,command2)=>Math.max(max,this.displayWidth(helper.styleSubcommandTerm(helper.subcommandTerm(command2)))),0)}longestOptionTermLength(cmd,helper){return helper.visibleOptions(cmd).reduce(
(max,option)=>Math.max(max,this.displayWidth(helper.styleOptionTerm(helper.optionTerm(option)))),0)}longestGlobalOptionTermLength(cmd,helper){return helper.visibleGlobalOptions(cmd).reduce((max,option)=>Math.
max(max,this.displayWidth(helper.styleOptionTerm(helper.optionTerm(option)))),0)}longestArgumentTermLength(cmd,helper){return helper.visibleArguments(cmd).reduce((max,argument)=>Math.max(max,this.displayWidth(
helper.styleArgumentTerm(helper.argumentTerm(argument)))),0)}commandUsage(cmd){let cmdName=cmd._name;cmd._aliases[0]&&(cmdName=cmdName+"|"+cmd._aliases[0]);let ancestorCmdNames="";for(let ancestorCmd=cmd.
parent;ancestorCmd;ancestorCmd=ancestorCmd.parent)ancestorCmdNames=ancestorCmd.name()+" "+ancestorCmdNames;return ancestorCmdNames+cmdName+" "+cmd.usage()}commandDescription(cmd){return cmd.description()}subcommandDescription(cmd){
return cmd.summary()||cmd.description()}optionDescription(option){let extraInfo=[];if(option.argChoices&&extraInfo.push(`choices: ${option.argChoices.map(choice=>JSON.stringify(choice)).join(", ")}`),
option.defaultValue!==void 0&&(option.required||option.optional||option.isBoolean()&&typeof option.defaultValue=="boolean")&&extraInfo.push(`default: ${option.defaultValueDescription||JSON.stringify(option.
defaultValue)}`),option.presetArg!==void 0&&option.optional&&extraInfo.push(`preset: ${JSON.stringify(option.presetArg)}`),option.envVar!==void 0&&extraInfo.push(`env: ${option.envVar}`),extraInfo.length>
0){let extraDescription=`(${extraInfo.join(", ")})`;return option.description?`${option.description} ${extraDescription}`:extraDescription}return option.description}argumentDescription(argument){let extraInfo=[];
if(argument.argChoices&&extraInfo.push(`choices: ${argument.argChoices.map(choice=>JSON.stringify(choice)).join(", ")}`),argument.defaultValue!==void 0&&extraInfo.push(`default: ${argument.defaultValueDescription||
JSON.stringify(argument.defaultValue)}`),extraInfo.length>0){let extraDescription=`(${extraInfo.join(", ")})`;return argument.description?`${argument.description} ${extraDescription}`:extraDescription}
return argument.description}formatItemList(heading,items,helper){return items.length===0?[]:[helper.styleTitle(heading),...items,""]}groupItems(unsortedItems,visibleItems,getGroup){let result=new Map;
return unsortedItems.forEach(item=>{let group=getGroup(item);result.has(group)||result.set(group,[])}),visibleItems.forEach(item=>{let group=getGroup(item);result.has(group)||result.set(group,[]),result.
get(group).push(item)}),result}formatHelp(cmd,helper){let termWidth=helper.padWidth(cmd,helper),helpWidth=helper.helpWidth??80;function callFormatItem(term,description){return helper.formatItem(term,termWidth,
description,helper)}let output=[`${helper.styleTitle("Usage:")} ${helper.styleUsage(helper.commandUsage(cmd))}`,""],commandDescription=helper.commandDescription(cmd);commandDescription.length>0&&(output=
output.concat([helper.boxWrap(helper.styleCommandDescription(commandDescription),helpWidth),""]));let argumentList=helper.visibleArguments(cmd).map(argument=>callFormatItem(helper.styleArgumentTerm(helper.
argumentTerm(argument)),helper.styleArgumentDescription(helper.argumentDescription(argument))));if(output=output.concat(this.formatItemList("Arguments:",argumentList,helper)),this.groupItems(cmd.options,
helper.visibleOptions(cmd),option=>option.helpGroupHeading??"Options:").forEach((options,group)=>{let optionList=options.map(option=>callFormatItem(helper.styleOptionTerm(helper.optionTerm(option)),helper.
styleOptionDescription(helper.optionDescription(option))));output=output.concat(this.formatItemList(group,optionList,helper))}),helper.showGlobalOptions){let globalOptionList=helper.visibleGlobalOptions(
cmd).map(option=>callFormatItem(helper.styleOptionTerm(helper.optionTerm(option)),helper.styleOptionDescription(helper.optionDescription(option))));output=output.concat(this.formatItemList("Global Opt\
ions:",globalOptionList,helper))}return this.groupItems(cmd.commands,helper.visibleCommands(cmd),sub=>sub.helpGroup()||"Commands:").forEach((commands,group)=>{let commandList=commands.map(sub=>callFormatItem(
helper.styleSubcommandTerm(helper.subcommandTerm(sub)),helper.styleSubcommandDescription(helper.subcommandDescription(sub))));output=output.concat(this.formatItemList(group,commandList,helper))}),output.
join(`
`)}displayWidth(str){return stripColor(str).length}styleTitle(str){return str}styleUsage(str){return str.split(" ").map(word=>word==="[options]"?this.styleOptionText(word):word==="[command]"?this.styleSubcommandText(
word):word[0]==="["||word[0]==="<"?this.styleArgumentText(word):this.styleCommandText(word)).join(" ")}styleCommandDescription(str){return this.styleDescriptionText(str)}styleOptionDescription(str){return this.
styleDescriptionText(str)}styleSubcommandDescription(str){return this.styleDescriptionText(str)}styleArgumentDescription(str){return this.styleDescriptionText(str)}styleDescriptionText(str){return str}styleOptionTerm(str){
return this.styleOptionText(str)}styleSubcommandTerm(str){return str.split(" ").map(word=>word==="[options]"?this.styleOptionText(word):word[0]==="["||word[0]==="<"?this.styleArgumentText(word):this.styleSubcommandText(
word)).join(" ")}styleArgumentTerm(str){return this.styleArgumentText(str)}styleOptionText(str){return str}styleArgumentText(str){return str}styleSubcommandText(str){return str}styleCommandText(str){return str}padWidth(cmd,helper){
return Math.max(helper.longestOptionTermLength(cmd,helper),helper.longestGlobalOptionTermLength(cmd,helper),helper.longestSubcommandTermLength(cmd,helper),helper.longestArgumentTermLength(cmd,helper))}preformatted(str){
return/\n[^\S\r\n]/.test(str)}formatItem(term,termWidth,description,helper){let itemIndentStr=" ".repeat(2);if(!description)return itemIndentStr+term;let paddedTerm=term.padEnd(termWidth+term.length-helper.
displayWidth(term)),spacerWidth=2,remainingWidth=(this.helpWidth??80)-termWidth-spacerWidth-2,formattedDescription;return remainingWidth<this.minWidthToWrap||helper.preformatted(description)?formattedDescription=
description:formattedDescription=helper.boxWrap(description,remainingWidth).replace(/\n/g,`
`+" ".repeat(termWidth+spacerWidth)),itemIndentStr+paddedTerm+" ".repeat(spacerWidth)+formattedDescription.replace(/\n/g,`
${itemIndentStr}`)}boxWrap(str,width){if(width<this.minWidthToWrap)return str;let rawLines=str.split(/\r\n|\n/),chunkPattern=/[\s]*[^\s]+/g,wrappedLines=[];return rawLines.forEach(line=>{let chunks=line.
match(chunkPattern);if(chunks===null){wrappedLines.push("");return}let sumChunks=[chunks.shift()],sumWidth=this.displayWidth(sumChunks[0]);chunks.forEach(chunk=>{let visibleWidth=this.displayWidth(chunk);
if(sumWidth+visibleWidth<=width){sumChunks.push(chunk),sumWidth+=visibleWidth;return}wrappedLines.push(sumChunks.join(""));let nextChunk=chunk.trimStart();sumChunks=[nextChunk],sumWidth=this.displayWidth(
nextChunk)}),wrappedLines.push(sumChunks.join(""))}),wrappedLines.join(`
`)}};function stripColor(str){let sgrPattern=/\x1b\[\d*(;\d*)*m/g;return str.replace(sgrPattern,"")}exports2.Help=Help2;exports2.stripColor=stripColor}});var require_option=__commonJS({"node_modules/commander/lib/option.js"(exports2){init_define_EMBEDDED_CONSOLE();init_define_EMBEDDED_FILES();var{InvalidArgumentError:InvalidArgumentError2}=require_error(),
Option2=class{constructor(flags,description){this.flags=flags,this.description=description||"",this.required=flags.includes("<"),this.optional=flags.includes("["),this.variadic=/\w\.\.\.[>\]]$/.test(flags),
this.mandatory=!1;let optionFlags=splitOptionFlags(flags);this.short=optionFlags.shortFlag,this.long=optionFlags.longFlag,this.negate=!1,this.long&&(this.negate=this.long.startsWith("--no-")),this.defaultValue=
void 0,this.defaultValueDescription=void 0,this.presetArg=void 0,this.envVar=void 0,this.parseArg=void 0,this.hidden=!1,this.argChoices=void 0,this.conflictsWith=[],this.implied=void 0,this.helpGroupHeading=
void 0}default(value,description){return this.defaultValue=value,this.defaultValueDescription=description,this}preset(arg){return this.presetArg=arg,this}conflicts(names){return this.conflictsWith=this.
conflictsWith.concat(names),this}implies(impliedOptionValues){let newImplied=impliedOptionValues;return typeof impliedOptionValues=="string"&&(newImplied={[impliedOptionValues]:!0}),this.implied=Object.
assign(this.implied||{},newImplied),this}env(name){return this.envVar=name,this}argParser(fn){return this.parseArg=fn,this}makeOptionMandatory(mandatory=!0){return this.mandatory=!!mandatory,this}hideHelp(hide=!0){
return this.hidden=!!hide,this}_collectValue(value,previous){return previous===this.defaultValue||!Array.isArray(previous)?[value]:(previous.push(value),previous)}choices(values){return this.argChoices=
values.slice(),this.parseArg=(arg,previous)=>{if(!this.argChoices.includes(arg))throw new InvalidArgumentError2(`Allowed choices are ${this.argChoices.join(", ")}.`);return this.variadic?this._collectValue(
arg,previous):arg},this}name(){return this.long?this.long.replace(/^--/,""):this.short.replace(/^-/,"")}attributeName(){return this.negate?camelcase(this.name().replace(/^no-/,"")):camelcase(this.name())}helpGroup(heading){
return this.helpGroupHeading=heading,this}is(arg){return this.short===arg||this.long===arg}isBoolean(){return!this.required&&!this.optional&&!this.negate}},DualOptions=class{constructor(options){this.
positiveOptions=new Map,this.negativeOptions=new Map,this.dualOptions=new Set,options.forEach(option=>{option.negate?this.negativeOptions.set(option.attributeName(),option):this.positiveOptions.set(option.
attributeName(),option)}),this.negativeOptions.forEach((value,key)=>{this.positiveOptions.has(key)&&this.dualOptions.add(key)})}valueFromOption(value,option){let optionKey=option.attributeName();if(!this.
dualOptions.has(optionKey))return!0;let preset=this.negativeOptions.get(optionKey).presetArg,negativeValue=preset!==void 0?preset:!1;return option.negate===(negativeValue===value)}};function camelcase(str){
return str.split("-").reduce((str2,word)=>str2+word[0].toUpperCase()+word.slice(1))}function splitOptionFlags(flags){let shortFlag,longFlag,shortFlagExp=/^-[^-]$/,longFlagExp=/^--[^-]/,flagParts=flags.
split(/[ |,]+/).concat("guard");if(shortFlagExp.test(flagParts[0])&&(shortFlag=flagParts.shift()),longFlagExp.test(flagParts[0])&&(longFlag=flagParts.shift()),!shortFlag&&shortFlagExp.test(flagParts[0])&&
(shortFlag=flagParts.shift()),!shortFlag&&longFlagExp.test(flagParts[0])&&(shortFlag=longFlag,longFlag=flagParts.shift()),flagParts[0].startsWith("-")){let unsupportedFlag=flagParts[0],baseError=`opti\
on creation failed due to '${unsupportedFlag}' in option flags '${flags}'`;throw/^-[^-][^-]/.test(unsupportedFlag)?new Error(`${baseError}
- a short flag is a single dash and a single character
  - either use a single dash and a single character (for a short flag)
  - or use a double dash for a long option (and can have two, like '--ws, --workspace')`):shortFlagExp.test(unsupportedFlag)?new Error(`${baseError}
- too many short flags`):longFlagExp.test(unsupportedFlag)?new Error(`${baseError}
- too many long flags`):new Error(`${baseError}
- unrecognised flag format`)}if(shortFlag===void 0&&longFlag===void 0)throw new Error(`option creation failed due to no flags found in '${flags}'.`);return{shortFlag,longFlag}}exports2.Option=Option2;
exports2.DualOptions=DualOptions}});var require_suggestSimilar=__commonJS({"node_modules/commander/lib/suggestSimilar.js"(exports2){init_define_EMBEDDED_CONSOLE();init_define_EMBEDDED_FILES();function editDistance(a,b){if(Math.abs(a.length-
b.length)>3)return Math.max(a.length,b.length);let d=[];for(let i=0;i<=a.length;i++)d[i]=[i];for(let j=0;j<=b.length;j++)d[0][j]=j;for(let j=1;j<=b.length;j++)for(let i=1;i<=a.length;i++){let cost=1;a[i-
1]===b[j-1]?cost=0:cost=1,d[i][j]=Math.min(d[i-1][j]+1,d[i][j-1]+1,d[i-1][j-1]+cost),i>1&&j>1&&a[i-1]===b[j-2]&&a[i-2]===b[j-1]&&(d[i][j]=Math.min(d[i][j],d[i-2][j-2]+1))}return d[a.length][b.length]}
function suggestSimilar(word,candidates){if(!candidates||candidates.length===0)return"";candidates=Array.from(new Set(candidates));let searchingOptions=word.startsWith("--");searchingOptions&&(word=word.
slice(2),candidates=candidates.map(candidate=>candidate.slice(2)));let similar=[],bestDistance=3,minSimilarity=.4;return candidates.forEach(candidate=>{if(candidate.length<=1)return;let distance=editDistance(
word,candidate),length=Math.max(word.length,candidate.length);(length-distance)/length>minSimilarity&&(distance<bestDistance?(bestDistance=distance,similar=[candidate]):distance===bestDistance&&similar.
push(candidate))}),similar.sort((a,b)=>a.localeCompare(b)),searchingOptions&&(similar=similar.map(candidate=>`--${candidate}`)),similar.length>1?`
(Did you mean one of ${similar.join(", ")}?)`:similar.length===1?`
(Did you mean ${similar[0]}?)`:""}exports2.suggestSimilar=suggestSimilar}});var require_command=__commonJS({"node_modules/commander/lib/command.js"(exports2){init_define_EMBEDDED_CONSOLE();init_define_EMBEDDED_FILES();var EventEmitter=require("node:events").EventEmitter,childProcess=require("node:child_process"),
path=require("node:path"),fs=require("node:fs"),process2=require("node:process"),{Argument:Argument2,humanReadableArgName}=require_argument(),{CommanderError:CommanderError2}=require_error(),{Help:Help2,
stripColor}=require_help(),{Option:Option2,DualOptions}=require_option(),{suggestSimilar}=require_suggestSimilar(),Command2=class _Command extends EventEmitter{constructor(name){super(),this.commands=
[],this.options=[],this.parent=null,this._allowUnknownOption=!1,this._allowExcessArguments=!1,this.registeredArguments=[],this._args=this.registeredArguments,this.args=[],this.rawArgs=[],this.processedArgs=
[],this._scriptPath=null,this._name=name||"",this._optionValues={},this._optionValueSources={},this._storeOptionsAsProperties=!1,this._actionHandler=null,this._executableHandler=!1,this._executableFile=
null,this._executableDir=null,this._defaultCommandName=null,this._exitCallback=null,this._aliases=[],this._combineFlagAndOptionalValue=!0,this._description="",this._summary="",this._argsDescription=void 0,
this._enablePositionalOptions=!1,this._passThroughOptions=!1,this._lifeCycleHooks={},this._showHelpAfterError=!1,this._showSuggestionAfterError=!0,this._savedState=null,this._outputConfiguration={writeOut:str=>process2.
stdout.write(str),writeErr:str=>process2.stderr.write(str),outputError:(str,write)=>write(str),getOutHelpWidth:()=>process2.stdout.isTTY?process2.stdout.columns:void 0,getErrHelpWidth:()=>process2.stderr.
isTTY?process2.stderr.columns:void 0,getOutHasColors:()=>useColor()??(process2.stdout.isTTY&&process2.stdout.hasColors?.()),getErrHasColors:()=>useColor()??(process2.stderr.isTTY&&process2.stderr.hasColors?.()),
stripColor:str=>stripColor(str)},this._hidden=!1,this._helpOption=void 0,this._addImplicitHelpCommand=void 0,this._helpCommand=void 0,this._helpConfiguration={},this._helpGroupHeading=void 0,this._defaultCommandGroup=
void 0,this._defaultOptionGroup=void 0}copyInheritedSettings(sourceCommand){return this._outputConfiguration=sourceCommand._outputConfiguration,this._helpOption=sourceCommand._helpOption,this._helpCommand=
sourceCommand._helpCommand,this._helpConfiguration=sourceCommand._helpConfiguration,this._exitCallback=sourceCommand._exitCallback,this._storeOptionsAsProperties=sourceCommand._storeOptionsAsProperties,
this._combineFlagAndOptionalValue=sourceCommand._combineFlagAndOptionalValue,this._allowExcessArguments=sourceCommand._allowExcessArguments,this._enablePositionalOptions=sourceCommand._enablePositionalOptions,
this._showHelpAfterError=sourceCommand._showHelpAfterError,this._showSuggestionAfterError=sourceCommand._showSuggestionAfterError,this}_getCommandAndAncestors(){let result=[];for(let command2=this;command2;command2=
command2.parent)result.push(command2);return result}command(nameAndArgs,actionOptsOrExecDesc,execOpts){let desc=actionOptsOrExecDesc,opts=execOpts;typeof desc=="object"&&desc!==null&&(opts=desc,desc=null),
opts=opts||{};let[,name,args2]=nameAndArgs.match(/([^ ]+) *(.*)/),cmd=this.createCommand(name);return desc&&(cmd.description(desc),cmd._executableHandler=!0),opts.isDefault&&(this._defaultCommandName=
cmd._name),cmd._hidden=!!(opts.noHelp||opts.hidden),cmd._executableFile=opts.executableFile||null,args2&&cmd.arguments(args2),this._registerCommand(cmd),cmd.parent=this,cmd.copyInheritedSettings(this),
desc?this:cmd}createCommand(name){return new _Command(name)}createHelp(){return Object.assign(new Help2,this.configureHelp())}configureHelp(configuration){return configuration===void 0?this._helpConfiguration:
(this._helpConfiguration=configuration,this)}configureOutput(configuration){return configuration===void 0?this._outputConfiguration:(this._outputConfiguration={...this._outputConfiguration,...configuration},
this)}showHelpAfterError(displayHelp=!0){return typeof displayHelp!="string"&&(displayHelp=!!displayHelp),this._showHelpAfterError=displayHelp,this}showSuggestionAfterError(displaySuggestion=!0){return this.
_showSuggestionAfterError=!!displaySuggestion,this}addCommand(cmd,opts){if(!cmd._name)throw new Error(`Command passed to .addCommand() must have a name
- specify the name in Command constructor or using .name()`);return opts=opts||{},opts.isDefault&&(this._defaultCommandName=cmd._name),(opts.noHelp||opts.hidden)&&(cmd._hidden=!0),this._registerCommand(
cmd),cmd.parent=this,cmd._checkForBrokenPassThrough(),this}createArgument(name,description){return new Argument2(name,description)}argument(name,description,parseArg,defaultValue){let argument=this.createArgument(
name,description);return typeof parseArg=="function"?argument.default(defaultValue).argParser(parseArg):argument.default(parseArg),this.addArgument(argument),this}arguments(names){return names.trim().
split(/ +/).forEach(detail=>{this.argument(detail)}),this}addArgument(argument){let previousArgument=this.registeredArguments.slice(-1)[0];if(previousArgument?.variadic)throw new Error(`only the last \
argument can be variadic '${previousArgument.name()}'`);if(argument.required&&argument.defaultValue!==void 0&&argument.parseArg===void 0)throw new Error(`a default value for a required argument is nev\
er used: '${argument.name()}'`);return this.registeredArguments.push(argument),this}helpCommand(enableOrNameAndArgs,description){if(typeof enableOrNameAndArgs=="boolean")return this._addImplicitHelpCommand=
enableOrNameAndArgs,enableOrNameAndArgs&&this._defaultCommandGroup&&this._initCommandGroup(this._getHelpCommand()),this;let nameAndArgs=enableOrNameAndArgs??"help [command]",[,helpName,helpArgs]=nameAndArgs.
match(/([^ ]+) *(.*)/),helpDescription=description??"display help for command",helpCommand=this.createCommand(helpName);return helpCommand.helpOption(!1),helpArgs&&helpCommand.arguments(helpArgs),helpDescription&&
helpCommand.description(helpDescription),this._addImplicitHelpCommand=!0,this._helpCommand=helpCommand,(enableOrNameAndArgs||description)&&this._initCommandGroup(helpCommand),this}addHelpCommand(helpCommand,deprecatedDescription){
return typeof helpCommand!="object"?(this.helpCommand(helpCommand,deprecatedDescription),this):(this._addImplicitHelpCommand=!0,this._helpCommand=helpCommand,this._initCommandGroup(helpCommand),this)}_getHelpCommand(){
return this._addImplicitHelpCommand??(this.commands.length&&!this._actionHandler&&!this._findCommand("help"))?(this._helpCommand===void 0&&this.helpCommand(void 0,void 0),this._helpCommand):null}hook(event,listener){
let allowedValues=["preSubcommand","preAction","postAction"];if(!allowedValues.includes(event))throw new Error(`Unexpected value for event passed to hook : '${event}'.
Expecting one of '${allowedValues.join("', '")}'`);return this._lifeCycleHooks[event]?this._lifeCycleHooks[event].push(listener):this._lifeCycleHooks[event]=[listener],this}exitOverride(fn){return fn?
this._exitCallback=fn:this._exitCallback=err=>{if(err.code!=="commander.executeSubCommandAsync")throw err},this}_exit(exitCode,code,message){this._exitCallback&&this._exitCallback(new CommanderError2(
exitCode,code,message)),process2.exit(exitCode)}action(fn){let listener=args2=>{let expectedArgsCount=this.registeredArguments.length,actionArgs=args2.slice(0,expectedArgsCount);return this._storeOptionsAsProperties?
actionArgs[expectedArgsCount]=this:actionArgs[expectedArgsCount]=this.opts(),actionArgs.push(this),fn.apply(this,actionArgs)};return this._actionHandler=listener,this}createOption(flags,description){return new Option2(
flags,description)}_callParseArg(target,value,previous,invalidArgumentMessage){try{return target.parseArg(value,previous)}catch(err){if(err.code==="commander.invalidArgument"){let message=`${invalidArgumentMessage}\
 ${err.message}`;this.error(message,{exitCode:err.exitCode,code:err.code})}throw err}}_registerOption(option){let matchingOption=option.short&&this._findOption(option.short)||option.long&&this._findOption(
option.long);if(matchingOption){let matchingFlag=option.long&&this._findOption(option.long)?option.long:option.short;throw new Error(`Cannot add option '${option.flags}'${this._name&&` to command '${this.
_name}'`} due to conflicting flag '${matchingFlag}'
-  already used by option '${matchingOption.flags}'`)}this._initOptionGroup(option),this.options.push(option)}_registerCommand(command2){let knownBy=cmd=>[cmd.name()].concat(cmd.aliases()),alreadyUsed=knownBy(
command2).find(name=>this._findCommand(name));if(alreadyUsed){let existingCmd=knownBy(this._findCommand(alreadyUsed)).join("|"),newCmd=knownBy(command2).join("|");throw new Error(`cannot add command '${newCmd}\
' as already have command '${existingCmd}'`)}this._initCommandGroup(command2),this.commands.push(command2)}addOption(option){this._registerOption(option);let oname=option.name(),name=option.attributeName();
if(option.negate){let positiveLongFlag=option.long.replace(/^--no-/,"--");this._findOption(positiveLongFlag)||this.setOptionValueWithSource(name,option.defaultValue===void 0?!0:option.defaultValue,"de\
fault")}else option.defaultValue!==void 0&&this.setOptionValueWithSource(name,option.defaultValue,"default");let handleOptionValue=(val,invalidValueMessage,valueSource)=>{val==null&&option.presetArg!==
void 0&&(val=option.presetArg);let oldValue=this.getOptionValue(name);val!==null&&option.parseArg?val=this._callParseArg(option,val,oldValue,invalidValueMessage):val!==null&&option.variadic&&(val=option.
_collectValue(val,oldValue)),val==null&&(option.negate?val=!1:option.isBoolean()||option.optional?val=!0:val=""),this.setOptionValueWithSource(name,val,valueSource)};return this.on("option:"+oname,val=>{
let invalidValueMessage=`error: option '${option.flags}' argument '${val}' is invalid.`;handleOptionValue(val,invalidValueMessage,"cli")}),option.envVar&&this.on("optionEnv:"+oname,val=>{let invalidValueMessage=`\
error: option '${option.flags}' value '${val}' from env '${option.envVar}' is invalid.`;handleOptionValue(val,invalidValueMessage,"env")}),this}_optionEx(config,flags,description,fn,defaultValue){if(typeof flags==
"object"&&flags instanceof Option2)throw new Error("To add an Option object use addOption() instead of option() or requiredOption()");let option=this.createOption(flags,description);if(option.makeOptionMandatory(
!!config.mandatory),typeof fn=="function")option.default(defaultValue).argParser(fn);else if(fn instanceof RegExp){let regex=fn;fn=(val,def)=>{let m=regex.exec(val);return m?m[0]:def},option.default(defaultValue).
argParser(fn)}else option.default(fn);return this.addOption(option)}option(flags,description,parseArg,defaultValue){return this._optionEx({},flags,description,parseArg,defaultValue)}requiredOption(flags,description,parseArg,defaultValue){
return this._optionEx({mandatory:!0},flags,description,parseArg,defaultValue)}combineFlagAndOptionalValue(combine=!0){return this._combineFlagAndOptionalValue=!!combine,this}allowUnknownOption(allowUnknown=!0){
return this._allowUnknownOption=!!allowUnknown,this}allowExcessArguments(allowExcess=!0){return this._allowExcessArguments=!!allowExcess,this}enablePositionalOptions(positional=!0){return this._enablePositionalOptions=
!!positional,this}passThroughOptions(passThrough=!0){return this._passThroughOptions=!!passThrough,this._checkForBrokenPassThrough(),this}_checkForBrokenPassThrough(){if(this.parent&&this._passThroughOptions&&
!this.parent._enablePositionalOptions)throw new Error(`passThroughOptions cannot be used for '${this._name}' without turning on enablePositionalOptions for parent command(s)`)}storeOptionsAsProperties(storeAsProperties=!0){
if(this.options.length)throw new Error("call .storeOptionsAsProperties() before adding options");if(Object.keys(this._optionValues).length)throw new Error("call .storeOptionsAsProperties() before sett\
ing option values");return this._storeOptionsAsProperties=!!storeAsProperties,this}getOptionValue(key){return this._storeOptionsAsProperties?this[key]:this._optionValues[key]}setOptionValue(key,value){
return this.setOptionValueWithSource(key,value,void 0)}setOptionValueWithSource(key,value,source){return this._storeOptionsAsProperties?this[key]=value:this._optionValues[key]=value,this._optionValueSources[key]=
source,this}getOptionValueSource(key){return this._optionValueSources[key]}getOptionValueSourceWithGlobals(key){let source;return this._getCommandAndAncestors().forEach(cmd=>{cmd.getOptionValueSource(
key)!==void 0&&(source=cmd.getOptionValueSource(key))}),source}_prepareUserArgs(argv,parseOptions){if(argv!==void 0&&!Array.isArray(argv))throw new Error("first parameter to parse must be array or und\
efined");if(parseOptions=parseOptions||{},argv===void 0&&parseOptions.from===void 0){process2.versions?.electron&&(parseOptions.from="electron");let execArgv=process2.execArgv??[];(execArgv.includes("\
-e")||execArgv.includes("--eval")||execArgv.includes("-p")||execArgv.includes("--print"))&&(parseOptions.from="eval")}argv===void 0&&(argv=process2.argv),this.rawArgs=argv.slice();let userArgs;switch(parseOptions.
from){case void 0:case"node":this._scriptPath=argv[1],userArgs=argv.slice(2);break;case"electron":process2.defaultApp?(this._scriptPath=argv[1],userArgs=argv.slice(2)):userArgs=argv.slice(1);break;case"\
user":userArgs=argv.slice(0);break;case"eval":userArgs=argv.slice(1);break;default:throw new Error(`unexpected parse option { from: '${parseOptions.from}' }`)}return!this._name&&this._scriptPath&&this.
nameFromFilename(this._scriptPath),this._name=this._name||"program",userArgs}parse(argv,parseOptions){this._prepareForParse();let userArgs=this._prepareUserArgs(argv,parseOptions);return this._parseCommand(
[],userArgs),this}async parseAsync(argv,parseOptions){this._prepareForParse();let userArgs=this._prepareUserArgs(argv,parseOptions);return await this._parseCommand([],userArgs),this}_prepareForParse(){
this._savedState===null?this.saveStateBeforeParse():this.restoreStateBeforeParse()}saveStateBeforeParse(){this._savedState={_name:this._name,_optionValues:{...this._optionValues},_optionValueSources:{
...this._optionValueSources}}}restoreStateBeforeParse(){if(this._storeOptionsAsProperties)throw new Error(`Can not call parse again when storeOptionsAsProperties is true.
- either make a new Command for each call to parse, or stop storing options as properties`);this._name=this._savedState._name,this._scriptPath=null,this.rawArgs=[],this._optionValues={...this._savedState.
_optionValues},this._optionValueSources={...this._savedState._optionValueSources},this.args=[],this.processedArgs=[]}_checkForMissingExecutable(executableFile,executableDir,subcommandName){if(fs.existsSync(
executableFile))return;let executableDirMessage=executableDir?`searched for local subcommand relative to directory '${executableDir}'`:"no directory for search for local subcommand, use .executableDir\
() to supply a custom directory",executableMissing=`'${executableFile}' does not exist
 - if '${subcommandName}' is not meant to be an executable command, remove description parameter from '.command()' and use '.description()' instead
 - if the default executable name is not suitable, use the executableFile option to supply a custom name or path
 - ${executableDirMessage}`;throw new Error(executableMissing)}_executeSubCommand(subcommand,args2){args2=args2.slice();let launchWithNode=!1,sourceExt=[".js",".ts",".tsx",".mjs",".cjs"];function findFile(baseDir,baseName){
let localBin=path.resolve(baseDir,baseName);if(fs.existsSync(localBin))return localBin;if(sourceExt.includes(path.extname(baseName)))return;let foundExt=sourceExt.find(ext=>fs.existsSync(`${localBin}${ext}`));
if(foundExt)return`${localBin}${foundExt}`}this._checkForMissingMandatoryOptions(),this._checkForConflictingOptions();let executableFile=subcommand._executableFile||`${this._name}-${subcommand._name}`,
executableDir=this._executableDir||"";if(this._scriptPath){let resolvedScriptPath;try{resolvedScriptPath=fs.realpathSync(this._scriptPath)}catch{resolvedScriptPath=this._scriptPath}executableDir=path.
resolve(path.dirname(resolvedScriptPath),executableDir)}if(executableDir){let localFile=findFile(executableDir,executableFile);if(!localFile&&!subcommand._executableFile&&this._scriptPath){let legacyName=path.
basename(this._scriptPath,path.extname(this._scriptPath));legacyName!==this._name&&(localFile=findFile(executableDir,`${legacyName}-${subcommand._name}`))}executableFile=localFile||executableFile}launchWithNode=
sourceExt.includes(path.extname(executableFile));let proc;process2.platform!=="win32"?launchWithNode?(args2.unshift(executableFile),args2=incrementNodeInspectorPort(process2.execArgv).concat(args2),proc=
childProcess.spawn(process2.argv[0],args2,{stdio:"inherit"})):proc=childProcess.spawn(executableFile,args2,{stdio:"inherit"}):(this._checkForMissingExecutable(executableFile,executableDir,subcommand._name),
args2.unshift(executableFile),args2=incrementNodeInspectorPort(process2.execArgv).concat(args2),proc=childProcess.spawn(process2.execPath,args2,{stdio:"inherit"})),proc.killed||["SIGUSR1","SIGUSR2","S\
IGTERM","SIGINT","SIGHUP"].forEach(signal=>{process2.on(signal,()=>{proc.killed===!1&&proc.exitCode===null&&proc.kill(signal)})});let exitCallback=this._exitCallback;proc.on("close",code=>{code=code??
1,exitCallback?exitCallback(new CommanderError2(code,"commander.executeSubCommandAsync","(close)")):process2.exit(code)}),proc.on("error",err=>{if(err.code==="ENOENT")this._checkForMissingExecutable(executableFile,
executableDir,subcommand._name);else if(err.code==="EACCES")throw new Error(`'${executableFile}' not executable`);if(!exitCallback)process2.exit(1);else{let wrappedError=new CommanderError2(1,"command\
er.executeSubCommandAsync","(error)");wrappedError.nestedError=err,exitCallback(wrappedError)}}),this.runningCommand=proc}_dispatchSubcommand(commandName,operands,unknown){let subCommand=this._findCommand(
commandName);subCommand||this.help({error:!0}),subCommand._prepareForParse();let promiseChain;return promiseChain=this._chainOrCallSubCommandHook(promiseChain,subCommand,"preSubcommand"),promiseChain=
this._chainOrCall(promiseChain,()=>{if(subCommand._executableHandler)this._executeSubCommand(subCommand,operands.concat(unknown));else return subCommand._parseCommand(operands,unknown)}),promiseChain}_dispatchHelpCommand(subcommandName){
subcommandName||this.help();let subCommand=this._findCommand(subcommandName);return subCommand&&!subCommand._executableHandler&&subCommand.help(),this._dispatchSubcommand(subcommandName,[],[this._getHelpOption()?.
long??this._getHelpOption()?.short??"--help"])}_checkNumberOfArguments(){this.registeredArguments.forEach((arg,i)=>{arg.required&&this.args[i]==null&&this.missingArgument(arg.name())}),!(this.registeredArguments.
length>0&&this.registeredArguments[this.registeredArguments.length-1].variadic)&&this.args.length>this.registeredArguments.length&&this._excessArguments(this.args)}_processArguments(){let myParseArg=(argument,value,previous)=>{
let parsedValue=value;if(value!==null&&argument.parseArg){let invalidValueMessage=`error: command-argument value '${value}' is invalid for argument '${argument.name()}'.`;parsedValue=this._callParseArg(
argument,value,previous,invalidValueMessage)}return parsedValue};this._checkNumberOfArguments();let processedArgs=[];this.registeredArguments.forEach((declaredArg,index)=>{let value=declaredArg.defaultValue;
declaredArg.variadic?index<this.args.length?(value=this.args.slice(index),declaredArg.parseArg&&(value=value.reduce((processed,v)=>myParseArg(declaredArg,v,processed),declaredArg.defaultValue))):value===
void 0&&(value=[]):index<this.args.length&&(value=this.args[index],declaredArg.parseArg&&(value=myParseArg(declaredArg,value,declaredArg.defaultValue))),processedArgs[index]=value}),this.processedArgs=
processedArgs}_chainOrCall(promise,fn){return promise?.then&&typeof promise.then=="function"?promise.then(()=>fn()):fn()}_chainOrCallHooks(promise,event){let result=promise,hooks=[];return this._getCommandAndAncestors().
reverse().filter(cmd=>cmd._lifeCycleHooks[event]!==void 0).forEach(hookedCommand=>{hookedCommand._lifeCycleHooks[event].forEach(callback=>{hooks.push({hookedCommand,callback})})}),event==="postAction"&&
hooks.reverse(),hooks.forEach(hookDetail=>{result=this._chainOrCall(result,()=>hookDetail.callback(hookDetail.hookedCommand,this))}),result}_chainOrCallSubCommandHook(promise,subCommand,event){let result=promise;
return this._lifeCycleHooks[event]!==void 0&&this._lifeCycleHooks[event].forEach(hook=>{result=this._chainOrCall(result,()=>hook(this,subCommand))}),result}_parseCommand(operands,unknown){let parsed=this.
parseOptions(unknown);if(this._parseOptionsEnv(),this._parseOptionsImplied(),operands=operands.concat(parsed.operands),unknown=parsed.unknown,this.args=operands.concat(unknown),operands&&this._findCommand(
operands[0]))return this._dispatchSubcommand(operands[0],operands.slice(1),unknown);if(this._getHelpCommand()&&operands[0]===this._getHelpCommand().name())return this._dispatchHelpCommand(operands[1]);
if(this._defaultCommandName)return this._outputHelpIfRequested(unknown),this._dispatchSubcommand(this._defaultCommandName,operands,unknown);this.commands.length&&this.args.length===0&&!this._actionHandler&&
!this._defaultCommandName&&this.help({error:!0}),this._outputHelpIfRequested(parsed.unknown),this._checkForMissingMandatoryOptions(),this._checkForConflictingOptions();let checkForUnknownOptions=()=>{
parsed.unknown.length>0&&this.unknownOption(parsed.unknown[0])},commandEvent=`command:${this.name()}`;if(this._actionHandler){checkForUnknownOptions(),this._processArguments();let promiseChain;return promiseChain=
this._chainOrCallHooks(promiseChain,"preAction"),promiseChain=this._chainOrCall(promiseChain,()=>this._actionHandler(this.processedArgs)),this.parent&&(promiseChain=this._chainOrCall(promiseChain,()=>{
this.parent.emit(commandEvent,operands,unknown)})),promiseChain=this._chainOrCallHooks(promiseChain,"postAction"),promiseChain}if(this.parent?.listenerCount(commandEvent))checkForUnknownOptions(),this.
_processArguments(),this.parent.emit(commandEvent,operands,unknown);else if(operands.length){if(this._findCommand("*"))return this._dispatchSubcommand("*",operands,unknown);this.listenerCount("command\
:*")?this.emit("command:*",operands,unknown):this.commands.length?this.unknownCommand():(checkForUnknownOptions(),this._processArguments())}else this.commands.length?(checkForUnknownOptions(),this.help(
{error:!0})):(checkForUnknownOptions(),this._processArguments())}_findCommand(name){if(name)return this.commands.find(cmd=>cmd._name===name||cmd._aliases.includes(name))}_findOption(arg){return this.options.
find(option=>option.is(arg))}_checkForMissingMandatoryOptions(){this._getCommandAndAncestors().forEach(cmd=>{cmd.options.forEach(anOption=>{anOption.mandatory&&cmd.getOptionValue(anOption.attributeName())===
void 0&&cmd.missingMandatoryOptionValue(anOption)})})}_checkForConflictingLocalOptions(){let definedNonDefaultOptions=this.options.filter(option=>{let optionKey=option.attributeName();return this.getOptionValue(
optionKey)===void 0?!1:this.getOptionValueSource(optionKey)!=="default"});definedNonDefaultOptions.filter(option=>option.conflictsWith.length>0).forEach(option=>{let conflictingAndDefined=definedNonDefaultOptions.
find(defined=>option.conflictsWith.includes(defined.attributeName()));conflictingAndDefined&&this._conflictingOption(option,conflictingAndDefined)})}_checkForConflictingOptions(){this._getCommandAndAncestors().
forEach(cmd=>{cmd._checkForConflictingLocalOptions()})}parseOptions(args2){let operands=[],unknown=[],dest=operands;function maybeOption(arg){return arg.length>1&&arg[0]==="-"}let negativeNumberArg=arg=>/^-(\d+|\d*\.\d+)(e[+-]?\d+)?$/.
test(arg)?!this._getCommandAndAncestors().some(cmd=>cmd.options.map(opt=>opt.short).some(short=>/^-\d$/.test(short))):!1,activeVariadicOption=null,activeGroup=null,i=0;for(;i<args2.length||activeGroup;){
let arg=activeGroup??args2[i++];if(activeGroup=null,arg==="--"){dest===unknown&&dest.push(arg),dest.push(...args2.slice(i));break}if(activeVariadicOption&&(!maybeOption(arg)||negativeNumberArg(arg))){
this.emit(`option:${activeVariadicOption.name()}`,arg);continue}if(activeVariadicOption=null,maybeOption(arg)){let option=this._findOption(arg);if(option){if(option.required){let value=args2[i++];value===
void 0&&this.optionMissingArgument(option),this.emit(`option:${option.name()}`,value)}else if(option.optional){let value=null;i<args2.length&&(!maybeOption(args2[i])||negativeNumberArg(args2[i]))&&(value=
args2[i++]),this.emit(`option:${option.name()}`,value)}else this.emit(`option:${option.name()}`);activeVariadicOption=option.variadic?option:null;continue}}if(arg.length>2&&arg[0]==="-"&&arg[1]!=="-"){
let option=this._findOption(`-${arg[1]}`);if(option){option.required||option.optional&&this._combineFlagAndOptionalValue?this.emit(`option:${option.name()}`,arg.slice(2)):(this.emit(`option:${option.name()}`),
activeGroup=`-${arg.slice(2)}`);continue}}if(/^--[^=]+=/.test(arg)){let index=arg.indexOf("="),option=this._findOption(arg.slice(0,index));if(option&&(option.required||option.optional)){this.emit(`opt\
ion:${option.name()}`,arg.slice(index+1));continue}}if(dest===operands&&maybeOption(arg)&&!(this.commands.length===0&&negativeNumberArg(arg))&&(dest=unknown),(this._enablePositionalOptions||this._passThroughOptions)&&
operands.length===0&&unknown.length===0){if(this._findCommand(arg)){operands.push(arg),unknown.push(...args2.slice(i));break}else if(this._getHelpCommand()&&arg===this._getHelpCommand().name()){operands.
push(arg,...args2.slice(i));break}else if(this._defaultCommandName){unknown.push(arg,...args2.slice(i));break}}if(this._passThroughOptions){dest.push(arg,...args2.slice(i));break}dest.push(arg)}return{
operands,unknown}}opts(){if(this._storeOptionsAsProperties){let result={},len=this.options.length;for(let i=0;i<len;i++){let key=this.options[i].attributeName();result[key]=key===this._versionOptionName?
this._version:this[key]}return result}return this._optionValues}optsWithGlobals(){return this._getCommandAndAncestors().reduce((combinedOptions,cmd)=>Object.assign(combinedOptions,cmd.opts()),{})}error(message,errorOptions){
this._outputConfiguration.outputError(`${message}
`,this._outputConfiguration.writeErr),typeof this._showHelpAfterError=="string"?this._outputConfiguration.writeErr(`${this._showHelpAfterError}
`):this._showHelpAfterError&&(this._outputConfiguration.writeErr(`
`),this.outputHelp({error:!0}));let config=errorOptions||{},exitCode=config.exitCode||1,code=config.code||"commander.error";this._exit(exitCode,code,message)}_parseOptionsEnv(){this.options.forEach(option=>{
if(option.envVar&&option.envVar in process2.env){let optionKey=option.attributeName();(this.getOptionValue(optionKey)===void 0||["default","config","env"].includes(this.getOptionValueSource(optionKey)))&&
(option.required||option.optional?this.emit(`optionEnv:${option.name()}`,process2.env[option.envVar]):this.emit(`optionEnv:${option.name()}`))}})}_parseOptionsImplied(){let dualHelper=new DualOptions(
this.options),hasCustomOptionValue=optionKey=>this.getOptionValue(optionKey)!==void 0&&!["default","implied"].includes(this.getOptionValueSource(optionKey));this.options.filter(option=>option.implied!==
void 0&&hasCustomOptionValue(option.attributeName())&&dualHelper.valueFromOption(this.getOptionValue(option.attributeName()),option)).forEach(option=>{Object.keys(option.implied).filter(impliedKey=>!hasCustomOptionValue(
impliedKey)).forEach(impliedKey=>{this.setOptionValueWithSource(impliedKey,option.implied[impliedKey],"implied")})})}missingArgument(name){let message=`error: missing required argument '${name}'`;this.
error(message,{code:"commander.missingArgument"})}optionMissingArgument(option){let message=`error: option '${option.flags}' argument missing`;this.error(message,{code:"commander.optionMissingArgument"})}missingMandatoryOptionValue(option){
let message=`error: required option '${option.flags}' not specified`;this.error(message,{code:"commander.missingMandatoryOptionValue"})}_conflictingOption(option,conflictingOption){let findBestOptionFromValue=option2=>{
let optionKey=option2.attributeName(),optionValue=this.getOptionValue(optionKey),negativeOption=this.options.find(target=>target.negate&&optionKey===target.attributeName()),positiveOption=this.options.
find(target=>!target.negate&&optionKey===target.attributeName());return negativeOption&&(negativeOption.presetArg===void 0&&optionValue===!1||negativeOption.presetArg!==void 0&&optionValue===negativeOption.
presetArg)?negativeOption:positiveOption||option2},getErrorMessage=option2=>{let bestOption=findBestOptionFromValue(option2),optionKey=bestOption.attributeName();return this.getOptionValueSource(optionKey)===
"env"?`environment variable '${bestOption.envVar}'`:`option '${bestOption.flags}'`},message=`error: ${getErrorMessage(option)} cannot be used with ${getErrorMessage(conflictingOption)}`;this.error(message,
{code:"commander.conflictingOption"})}unknownOption(flag){if(this._allowUnknownOption)return;let suggestion="";if(flag.startsWith("--")&&this._showSuggestionAfterError){let candidateFlags=[],command2=this;
do{let moreFlags=command2.createHelp().visibleOptions(command2).filter(option=>option.long).map(option=>option.long);candidateFlags=candidateFlags.concat(moreFlags),command2=command2.parent}while(command2&&
!command2._enablePositionalOptions);suggestion=suggestSimilar(flag,candidateFlags)}let message=`error: unknown option '${flag}'${suggestion}`;this.error(message,{code:"commander.unknownOption"})}_excessArguments(receivedArgs){
if(this._allowExcessArguments)return;let expected=this.registeredArguments.length,s=expected===1?"":"s",message=`error: too many arguments${this.parent?` for '${this.name()}'`:""}. Expected ${expected}\
 argument${s} but got ${receivedArgs.length}.`;this.error(message,{code:"commander.excessArguments"})}unknownCommand(){let unknownName=this.args[0],suggestion="";if(this._showSuggestionAfterError){let candidateNames=[];
this.createHelp().visibleCommands(this).forEach(command2=>{candidateNames.push(command2.name()),command2.alias()&&candidateNames.push(command2.alias())}),suggestion=suggestSimilar(unknownName,candidateNames)}
let message=`error: unknown command '${unknownName}'${suggestion}`;this.error(message,{code:"commander.unknownCommand"})}version(str,flags,description){if(str===void 0)return this._version;this._version=
str,flags=flags||"-V, --version",description=description||"output the version number";let versionOption=this.createOption(flags,description);return this._versionOptionName=versionOption.attributeName(),
this._registerOption(versionOption),this.on("option:"+versionOption.name(),()=>{this._outputConfiguration.writeOut(`${str}
`),this._exit(0,"commander.version",str)}),this}description(str,argsDescription){return str===void 0&&argsDescription===void 0?this._description:(this._description=str,argsDescription&&(this._argsDescription=
argsDescription),this)}summary(str){return str===void 0?this._summary:(this._summary=str,this)}alias(alias){if(alias===void 0)return this._aliases[0];let command2=this;if(this.commands.length!==0&&this.
commands[this.commands.length-1]._executableHandler&&(command2=this.commands[this.commands.length-1]),alias===command2._name)throw new Error("Command alias can't be the same as its name");let matchingCommand=this.
parent?._findCommand(alias);if(matchingCommand){let existingCmd=[matchingCommand.name()].concat(matchingCommand.aliases()).join("|");throw new Error(`cannot add alias '${alias}' to command '${this.name()}\
' as already have command '${existingCmd}'`)}return command2._aliases.push(alias),this}aliases(aliases){return aliases===void 0?this._aliases:(aliases.forEach(alias=>this.alias(alias)),this)}usage(str){
if(str===void 0){if(this._usage)return this._usage;let args2=this.registeredArguments.map(arg=>humanReadableArgName(arg));return[].concat(this.options.length||this._helpOption!==null?"[options]":[],this.
commands.length?"[command]":[],this.registeredArguments.length?args2:[]).join(" ")}return this._usage=str,this}name(str){return str===void 0?this._name:(this._name=str,this)}helpGroup(heading){return heading===
void 0?this._helpGroupHeading??"":(this._helpGroupHeading=heading,this)}commandsGroup(heading){return heading===void 0?this._defaultCommandGroup??"":(this._defaultCommandGroup=heading,this)}optionsGroup(heading){
return heading===void 0?this._defaultOptionGroup??"":(this._defaultOptionGroup=heading,this)}_initOptionGroup(option){this._defaultOptionGroup&&!option.helpGroupHeading&&option.helpGroup(this._defaultOptionGroup)}_initCommandGroup(cmd){
this._defaultCommandGroup&&!cmd.helpGroup()&&cmd.helpGroup(this._defaultCommandGroup)}nameFromFilename(filename){return this._name=path.basename(filename,path.extname(filename)),this}executableDir(path2){
return path2===void 0?this._executableDir:(this._executableDir=path2,this)}helpInformation(contextOptions){let helper=this.createHelp(),context=this._getOutputContext(contextOptions);helper.prepareContext(
{error:context.error,helpWidth:context.helpWidth,outputHasColors:context.hasColors});let text2=helper.formatHelp(this,helper);return context.hasColors?text2:this._outputConfiguration.stripColor(text2)}_getOutputContext(contextOptions){
contextOptions=contextOptions||{};let error=!!contextOptions.error,baseWrite,hasColors,helpWidth;return error?(baseWrite=str=>this._outputConfiguration.writeErr(str),hasColors=this._outputConfiguration.
getErrHasColors(),helpWidth=this._outputConfiguration.getErrHelpWidth()):(baseWrite=str=>this._outputConfiguration.writeOut(str),hasColors=this._outputConfiguration.getOutHasColors(),helpWidth=this._outputConfiguration.
getOutHelpWidth()),{error,write:str=>(hasColors||(str=this._outputConfiguration.stripColor(str)),baseWrite(str)),hasColors,helpWidth}}outputHelp(contextOptions){let deprecatedCallback;typeof contextOptions==
"function"&&(deprecatedCallback=contextOptions,contextOptions=void 0);let outputContext=this._getOutputContext(contextOptions),eventContext={error:outputContext.error,write:outputContext.write,command:this};
this._getCommandAndAncestors().reverse().forEach(command2=>command2.emit("beforeAllHelp",eventContext)),this.emit("beforeHelp",eventContext);let helpInformation=this.helpInformation({error:outputContext.
error});if(deprecatedCallback&&(helpInformation=deprecatedCallback(helpInformation),typeof helpInformation!="string"&&!Buffer.isBuffer(helpInformation)))throw new Error("outputHelp callback must retur\
n a string or a Buffer");outputContext.write(helpInformation),this._getHelpOption()?.long&&this.emit(this._getHelpOption().long),this.emit("afterHelp",eventContext),this._getCommandAndAncestors().forEach(
command2=>command2.emit("afterAllHelp",eventContext))}helpOption(flags,description){return typeof flags=="boolean"?(flags?(this._helpOption===null&&(this._helpOption=void 0),this._defaultOptionGroup&&
this._initOptionGroup(this._getHelpOption())):this._helpOption=null,this):(this._helpOption=this.createOption(flags??"-h, --help",description??"display help for command"),(flags||description)&&this._initOptionGroup(
this._helpOption),this)}_getHelpOption(){return this._helpOption===void 0&&this.helpOption(void 0,void 0),this._helpOption}addHelpOption(option){return this._helpOption=option,this._initOptionGroup(option),
this}help(contextOptions){this.outputHelp(contextOptions);let exitCode=Number(process2.exitCode??0);exitCode===0&&contextOptions&&typeof contextOptions!="function"&&contextOptions.error&&(exitCode=1),
this._exit(exitCode,"commander.help","(outputHelp)")}addHelpText(position,text2){let allowedValues=["beforeAll","before","after","afterAll"];if(!allowedValues.includes(position))throw new Error(`Unexp\
ected value for position to addHelpText.
Expecting one of '${allowedValues.join("', '")}'`);let helpEvent=`${position}Help`;return this.on(helpEvent,context=>{let helpStr;typeof text2=="function"?helpStr=text2({error:context.error,command:context.
command}):helpStr=text2,helpStr&&context.write(`${helpStr}
`)}),this}_outputHelpIfRequested(args2){let helpOption=this._getHelpOption();helpOption&&args2.find(arg=>helpOption.is(arg))&&(this.outputHelp(),this._exit(0,"commander.helpDisplayed","(outputHelp)"))}};
function incrementNodeInspectorPort(args2){return args2.map(arg=>{if(!arg.startsWith("--inspect"))return arg;let debugOption,debugHost="127.0.0.1",debugPort="9229",match;return(match=arg.match(/^(--inspect(-brk)?)$/))!==
null?debugOption=match[1]:(match=arg.match(/^(--inspect(-brk|-port)?)=([^:]+)$/))!==null?(debugOption=match[1],/^\d+$/.test(match[3])?debugPort=match[3]:debugHost=match[3]):(match=arg.match(/^(--inspect(-brk|-port)?)=([^:]+):(\d+)$/))!==
null&&(debugOption=match[1],debugHost=match[3],debugPort=match[4]),debugOption&&debugPort!=="0"?`${debugOption}=${debugHost}:${parseInt(debugPort)+1}`:arg})}function useColor(){if(process2.env.NO_COLOR||
process2.env.FORCE_COLOR==="0"||process2.env.FORCE_COLOR==="false")return!1;if(process2.env.FORCE_COLOR||process2.env.CLICOLOR_FORCE!==void 0)return!0}exports2.Command=Command2;exports2.useColor=useColor}});var require_commander=__commonJS({"node_modules/commander/index.js"(exports2){init_define_EMBEDDED_CONSOLE();init_define_EMBEDDED_FILES();var{Argument:Argument2}=require_argument(),{Command:Command2}=require_command(),
{CommanderError:CommanderError2,InvalidArgumentError:InvalidArgumentError2}=require_error(),{Help:Help2}=require_help(),{Option:Option2}=require_option();exports2.program=new Command2;exports2.createCommand=
name=>new Command2(name);exports2.createOption=(flags,description)=>new Option2(flags,description);exports2.createArgument=(name,description)=>new Argument2(name,description);exports2.Command=Command2;
exports2.Option=Option2;exports2.Argument=Argument2;exports2.Help=Help2;exports2.CommanderError=CommanderError2;exports2.InvalidArgumentError=InvalidArgumentError2;exports2.InvalidOptionArgumentError=
InvalidArgumentError2}});var main_exports={};__export(main_exports,{main:()=>main,post:()=>post});module.exports=__toCommonJS(main_exports);init_define_EMBEDDED_CONSOLE();init_define_EMBEDDED_FILES();init_define_EMBEDDED_CONSOLE();init_define_EMBEDDED_FILES();var EXPLAINED_ERRORS=["SubletError","ConfigError","StartError","UsageError"],UsageError=class extends Error{name="UsageError"},STEERING=/[\p{Cc}\p{Bidi_Control}]/gu;
function plain(line){return line.replace(STEERING," ")}function say(text2){for(let line of text2.split(`
`))process.stderr.write(`sublet: ${plain(line)}
`)}function ignoreClosedReader(error){if(error.code!=="EPIPE")throw error}function printLines(lines){process.stdout.off("error",ignoreClosedReader).on("error",ignoreClosedReader),process.stdout.write(
lines.map(line=>`${plain(line)}
`).join(""))}function printJson(value){let escape=character=>`\\u${character.charCodeAt(0).toString(16).padStart(4,"0")}`;printLines([JSON.stringify(value).replace(STEERING,escape)])}function tableOf(rows){
let widths=[];for(let row of rows)for(let[column,cell2]of row.entries())widths[column]=Math.max(widths[column]??0,cell2.length);return rows.map(row=>row.map((cell2,column)=>cell2.padEnd(widths[column]??
0)).join("  ").trimEnd())}function describeError(error){return error instanceof Error?EXPLAINED_ERRORS.includes(error.name)?error.message:error.stack??error.message:"unexpected failure"}function shellQuote(text2){
return/^[\w@%+=:,./-]+$/.test(text2)?text2:`'${text2.replaceAll("'","'\\''")}'`}init_define_EMBEDDED_CONSOLE();init_define_EMBEDDED_FILES();init_define_EMBEDDED_CONSOLE();init_define_EMBEDDED_FILES();var import_index=__toESM(require_commander(),1),{program,createCommand,createArgument,createOption,CommanderError,InvalidArgumentError,InvalidOptionArgumentError,
Command,Argument,Option,Help}=import_index.default;init_define_EMBEDDED_CONSOLE();init_define_EMBEDDED_FILES();init_define_EMBEDDED_CONSOLE();init_define_EMBEDDED_FILES();init_define_EMBEDDED_CONSOLE();init_define_EMBEDDED_FILES();var SubletError=class extends Error{name="SubletError";code;status;reason;requestId;holder;constructor(code,message,details={}){super(message),
this.code=code,this.status=details.status,this.reason=details.reason,this.requestId=details.requestId,this.holder=details.holder}};function hasCode(error,...codes){return error instanceof SubletError&&
codes.includes(error.code)}init_define_EMBEDDED_CONSOLE();init_define_EMBEDDED_FILES();init_define_EMBEDDED_CONSOLE();init_define_EMBEDDED_FILES();init_define_EMBEDDED_CONSOLE();init_define_EMBEDDED_FILES();var import_node_http=__toESM(require("node:http"),1),import_node_https=__toESM(require("node:https"),1);init_define_EMBEDDED_CONSOLE();init_define_EMBEDDED_FILES();function tlsFailureOf(code){return/CERT|SELF_SIGNED|UNABLE_TO/.test(code)?"certificate":/ERR_SSL|EPROTO/.test(code)?"protocol":void 0}var MAX_REPLY_BYTES=16*1024*1024;function parseObject(text2){try{let value=JSON.parse(text2);return typeof value=="object"&&value!==null?value:void 0}catch{return}}function isProblem(body){return body!==
void 0&&"code"in body&&typeof body.code=="string"&&"detail"in body}var Http=class{#address;#protocol;#agent;constructor({address,ca}){this.#address=address,this.#protocol=address.startsWith("https:")?
import_node_https.default:import_node_http.default,this.#agent=new this.#protocol.Agent({keepAlive:!0,ca})}async send(call){let[status,text2]=await this.#exchange(call).catch(error=>{throw call.signal?.
throwIfAborted(),this.#networkError(error)}),body=parseObject(text2);if(status>=200&&status<300&&body)return body;if(isProblem(body)){let{code,detail,reason,holder,request_id:requestId}=body,message2=code===
"role_not_allowed"?`${detail} (request ${requestId})`:detail;throw new SubletError(code,message2,{status,reason,requestId,holder})}let message=`${this.#address} answered ${status}, but not as a Sublet\
 broker does. Check the address.`;throw new SubletError("unexpected_reply",message,{status})}close(){this.#agent.destroy()}#exchange({method,path,token,body,idempotencyKey,joined,timeoutMs,signal}){let headers={
authorization:`Bearer ${token}`,...body!==void 0&&{"content-type":"application/json"},...idempotencyKey&&{"idempotency-key":idempotencyKey},...joined&&{"sublet-joined":"true"}};return new Promise((resolve4,reject)=>{
let request=this.#protocol.request(this.#address+path,{method,headers,signal,agent:this.#agent}),fail=code=>{request.destroy(Object.assign(new Error(code),{code}))},timer=setTimeout(()=>fail(`no answe\
r within ${timeoutMs/1e3} s`),timeoutMs);request.on("close",()=>clearTimeout(timer)),request.on("error",reject),request.on("response",response=>{let chunks=[],size=0;response.on("data",chunk=>{size+=chunk.
length,size>MAX_REPLY_BYTES?fail("a reply of more than 16 MiB"):chunks.push(chunk)}),response.on("error",reject),response.on("end",()=>resolve4([response.statusCode??0,Buffer.concat(chunks).toString()]))}),
request.end(body===void 0?void 0:JSON.stringify(body))})}#networkError(error){let code=error.code??"unknown error";if(tlsFailureOf(code)){let remedy="Check http against https in the address, and name \
its CA in SUBLET_CACERT.";return new SubletError("tls_failed",`No TLS connection to ${this.#address} (${code}). ${remedy}`)}return new SubletError("unreachable",`Cannot reach the broker at ${this.#address}\
 (${code}). Check SUBLET_ADDR.`)}};init_define_EMBEDDED_CONSOLE();init_define_EMBEDDED_FILES();var import_promises=require("node:timers/promises");var FIRST_DELAY_MS=100,MAX_DELAY_MS=1e3,SLOW_OPEN_PATIENCE_MS=3*6e4;function mayPass(error){return error instanceof SubletError?error.code==="unexpected_reply"?[429,502,503,504].includes(error.status??
0):error.status===503||["unreachable","open_in_progress","unknown_signing_key","rate_limited"].includes(error.code):!1}async function retrying(timeoutMs,signal,call){let startedAt=performance.now();for(let delayMs=FIRST_DELAY_MS;;delayMs=
Math.min(delayMs*2,MAX_DELAY_MS)){try{return await call()}catch(error){let limitMs=hasCode(error,"open_in_progress")?Math.max(timeoutMs,SLOW_OPEN_PATIENCE_MS):timeoutMs;if(!mayPass(error)||performance.
now()-startedAt>=limitMs)throw error}await(0,import_promises.setTimeout)(delayMs*(.5+Math.random()/2),void 0,{signal}).catch(()=>signal?.throwIfAborted())}}function unlessAborted(work,signal){return signal?
new Promise((resolve4,reject)=>{let onAbort=()=>reject(signal.reason);signal.aborted&&onAbort(),signal.addEventListener("abort",onAbort,{once:!0}),work.then(resolve4,reject).finally(()=>signal.removeEventListener(
"abort",onAbort))}):work}init_define_EMBEDDED_CONSOLE();init_define_EMBEDDED_FILES();var import_node_fs=require("node:fs");init_define_EMBEDDED_CONSOLE();init_define_EMBEDDED_FILES();var DURATION=/^(?=.)(?:(\d+)d)?(?:(\d+)h)?(?:(\d+)m)?(?:(\d+)s)?(?:(\d+)ms)?$/,UNITS_MS=[864e5,36e5,6e4,1e3,1];function parseDurationMs(text2){
let counts=DURATION.exec(text2)?.slice(1);return counts&&UNITS_MS.reduce((sum,unitMs,unit)=>sum+Number(counts[unit]??0)*unitMs,0)}function parseDurationSeconds(text2){let ms=parseDurationMs(text2);return ms===
void 0?void 0:ms/1e3}function invalidSettings(message){return new SubletError("invalid_settings",message)}function readSettingsFile(path,purpose){try{return(0,import_node_fs.readFileSync)(path,"utf8")}catch(error){throw invalidSettings(
`Cannot read the ${purpose} ${path} (${error.code}).`)}}var ADDRESS_FORM="a URL such as https://sublet.example.com:8420";function parseAddress(text2){let url=URL.canParse(text2)?new URL(text2):void 0;
return url&&/^https?:$/.test(url.protocol)&&!url.username&&!url.password&&!url.search&&!url.hash?url.href.replace(/\/+$/,""):void 0}function addressOf(text2){let address=parseAddress(text2);if(address!==
void 0)return address;throw invalidSettings(`The broker's address (SUBLET_ADDR) must be ${ADDRESS_FORM}.`)}function caOf(path){let pem=readSettingsFile(path,"CA certificate file");if(pem.includes("---\
--BEGIN CERTIFICATE-----"))return pem;throw invalidSettings(`The CA certificate file ${path} holds no PEM certificate.`)}function resolveSettings(options){let env=options.env??process.env,caCertFile=options.
caCertFile??env.SUBLET_CACERT,retrySeconds=options.retryTimeoutSeconds??parseDurationSeconds(env.SUBLET_RETRY_TIMEOUT||"60s");if(retrySeconds===void 0||!(retrySeconds>=0))throw invalidSettings("The re\
try timeout (SUBLET_RETRY_TIMEOUT) must be a duration such as 30s or 5m.");return{address:addressOf(options.address??(env.SUBLET_ADDR||"http://127.0.0.1:8420")),ca:caCertFile?caOf(caCertFile):void 0,retryTimeoutMs:retrySeconds*
1e3,firstContactMs:options.retryTimeoutSeconds!==void 0||env.SUBLET_RETRY_TIMEOUT?retrySeconds*1e3:1e4}}var TIMEOUT_MS=1e4,CI_IDENTITY_VARIABLES=["ACTIONS_ID_TOKEN_REQUEST_URL","ACTIONS_ID_TOKEN_REQUEST_TOKEN","TFC_WORKLOAD_IDENTITY_TOKEN","TFC_WORKLOAD_IDENTITY_TOKEN_SUBLET"];async function fromGitHub(requestUrl,token,audience,signal){
if(!URL.canParse(requestUrl))throw invalidSettings("ACTIONS_ID_TOKEN_REQUEST_URL is not a URL.");let url=new URL(requestUrl),path=`${url.pathname}${url.search}${url.search?"&":"?"}audience=${encodeURIComponent(
audience)}`,http2=new Http({address:url.origin,ca:void 0});try{let call={method:"GET",path,token,timeoutMs:TIMEOUT_MS,signal},{value}=await retrying(TIMEOUT_MS,signal,()=>http2.send(call));return typeof value==
"string"?value:""}catch(error){throw error instanceof SubletError?invalidSettings(`GitHub gave the job no identity token (${error.status??error.code} from ${url.origin}).`):error}finally{http2.close()}}
async function fromBuildkite(env,audience,signal){let{execFile}=await import("node:child_process"),args2=["oidc","request-token","--audience",audience,"--claim","organization_id,pipeline_id"];return new Promise(
(resolve4,reject)=>{execFile("buildkite-agent",args2,{env,signal,timeout:3*TIMEOUT_MS},(error,stdout)=>{error?reject(invalidSettings(`"buildkite-agent oidc request-token" failed (${error.code??error.signal}\
).`)):resolve4(stdout)})})}async function findCiToken(env,audience,signal){let{ACTIONS_ID_TOKEN_REQUEST_URL:url,ACTIONS_ID_TOKEN_REQUEST_TOKEN:token}=env;if(url&&token)return{text:await fromGitHub(url,
token,audience,signal),source:"GitHub"};let workload=env.TFC_WORKLOAD_IDENTITY_TOKEN_SUBLET||env.TFC_WORKLOAD_IDENTITY_TOKEN;if(workload)return{text:workload,source:"HCP Terraform"};if(env.BUILDKITE)return{
text:await fromBuildkite(env,audience,signal),source:"Buildkite"}}function ciRemedy(env){return env.GITHUB_ACTIONS?' Or give the job the permission "id-token: write".':env.TFC_RUN_ID?" Or set the work\
space's variable TFC_WORKLOAD_IDENTITY_AUDIENCE_SUBLET to the broker's address.":env.GITLAB_CI?` On GitLab, declare SUBLET_TOKEN under the job's "id_tokens".`:""}var IDENTITY_VARIABLES=["SUBLET_TOKEN","SUBLET_TOKEN_FILE","SUBLET_TOKEN_COMMAND"],COMMAND_TIMEOUT_MS=3e4,MAX_TOKEN_LENGTH=16*1024;function checkedToken(text2,source){let token=text2.trim();if(token===
"")throw invalidSettings(`The token from ${source} is empty.`);if(token.length<=MAX_TOKEN_LENGTH&&/^[!-~]+$/.test(token))return token;throw invalidSettings(`The token from ${source} must be one word o\
f at most ${MAX_TOKEN_LENGTH} ASCII characters.`)}async function runTokenCommand(command2,env,signal){let{exec}=await import("node:child_process");return new Promise((resolve4,reject)=>{exec(command2,
{env,signal,timeout:COMMAND_TIMEOUT_MS,maxBuffer:65536},(error,stdout)=>{if(!error)return resolve4(stdout);let how=error.killed?`ran for more than ${COMMAND_TIMEOUT_MS/1e3} s`:`failed (${error.code??error.
signal})`;reject(invalidSettings(`SUBLET_TOKEN_COMMAND ${how}. Run it by itself to see why.`))}).stdin?.end()})}async function identityTokenFor({token,env=process.env,signal},{address}){if(token!==void 0)
return checkedToken(token,"the token option");let[variable,...others]=IDENTITY_VARIABLES.filter(name=>env[name]);if(variable===void 0){let found=await findCiToken(env,env.SUBLET_AUDIENCE||address,signal);
if(found)return checkedToken(found.text,found.source);throw invalidSettings(`There is no token. Set one of ${IDENTITY_VARIABLES.join(", ")}.${ciRemedy(env)}`)}if(others.length>0)throw invalidSettings(
`${[variable,...others].join(" and ")} are set. Set only one of them.`);let value=env[variable]??"";switch(variable){case"SUBLET_TOKEN":return checkedToken(value,variable);case"SUBLET_TOKEN_FILE":return checkedToken(
readSettingsFile(value,"token file"),variable);case"SUBLET_TOKEN_COMMAND":return checkedToken(await runTokenCommand(value,env,signal),variable)}}init_define_EMBEDDED_CONSOLE();init_define_EMBEDDED_FILES();init_define_EMBEDDED_CONSOLE();init_define_EMBEDDED_FILES();var import_node_crypto=require("node:crypto"),import_node_events=require("node:events");init_define_EMBEDDED_CONSOLE();init_define_EMBEDDED_FILES();var Holdings=class{#leases=new Map;#listeners;constructor(listeners){this.#listeners=listeners}add({id,role,max_expires_at:maxExpiresAt}){this.#leases.
set(id,{role,maxExpiresAt,settled:!1})}has(id){return this.#leases.has(id)}held(){return[...this.#leases].filter(([,holding])=>!holding.settled).map(([id])=>id)}nextLossAt(now){let times=[...this.#leases.
values()].map(({settled,maxExpiresAt})=>settled?NaN:Date.parse(maxExpiresAt??""));return Math.min(...times.filter(time=>time>now))}settle({id,lost,reason}){let holding=this.#leases.get(id);lost?this.lose(
id,reason??"expired"):holding&&(holding.settled=!0)}lose(id,reason){let holding=this.#leases.get(id);!holding||holding.settled||(holding.settled=!0,this.#listeners.onLost?.({id,role:holding.role,reason}))}review(heartbeat,expected){
for(let{id,reason}of heartbeat.lost_leases)this.lose(id,reason);for(let id of expected)heartbeat.active_leases.includes(id)||this.lose(id,"unknown_to_broker");for(let lease of heartbeat.expiring_leases){
let holding=this.#leases.get(lease.id);if(!holding||holding.settled)continue;let isNews=holding.maxExpiresAt===null;holding.maxExpiresAt=lease.max_expires_at,isNews&&this.#listeners.onExpiring?.(lease)}}};var CALL_TIMEOUT_MS=15e3,MAX_HEARTBEAT_INTERVAL_MS=1e4,HEARTBEAT_RETRY_MS=250,Run=class{id;deadline;joined;address;heartbeatTimeoutSeconds;#parts;#holdings;#intervalMs;#opens=new Set;#closing=new Set;#over=new AbortController;#timer;#confirmedAt;#inOutage=!1;#ending;constructor(parts){
this.#parts=parts,this.id=parts.run.id,this.deadline=parts.run.deadline,this.joined=parts.joined,this.address=parts.settings.address,this.heartbeatTimeoutSeconds=parts.run.heartbeat_timeout_seconds,this.#confirmedAt=
parts.sentAt,this.#holdings=new Holdings(parts.listeners),this.#intervalMs=Math.min(parts.run.heartbeat_timeout_seconds*1e3/3,MAX_HEARTBEAT_INTERVAL_MS),(0,import_node_events.setMaxListeners)(0,this.#over.
signal),this.#beatAfter(this.#intervalMs)}get token(){return this.#parts.token}get confirmedForSeconds(){return Math.max(this.heartbeatTimeoutSeconds-(performance.now()-this.#confirmedAt)/1e3,0)}async open(role,{
params,signal}={}){this.#over.signal.throwIfAborted();let call={method:"POST",path:"/v1/runs/self/leases",body:{role,params},idempotencyKey:(0,import_node_crypto.randomUUID)(),joined:this.joined},stopRetries=AbortSignal.
any([this.#over.signal,...signal?[signal]:[]]),attempt=()=>this.#send({...call,signal:this.joined?void 0:this.#over.signal});signal?.throwIfAborted();let opening=retrying(this.#parts.settings.retryTimeoutMs,
stopRetries,attempt).then(async lease=>(this.#holdings.add(lease),signal?.aborted&&!this.#over.signal.aborted&&await this.close(lease.id),lease)),settled=opening.catch(()=>{}).finally(()=>this.#opens.
delete(settled));return this.#opens.add(settled),unlessAborted(opening,signal)}async renew(leaseId,options={}){try{return await this.#call("POST",`/v1/leases/${encodeURIComponent(leaseId)}/renew`,options)}catch(error){
throw hasCode(error,"lease_closed")&&!this.#closing.has(leaseId)&&this.#holdings.lose(leaseId,error.reason??"closed"),error}}async close(leaseId,options={}){this.#closing.add(leaseId);let lease=await this.#call(
"DELETE",`/v1/leases/${encodeURIComponent(leaseId)}`,options);return this.#holdings.settle(lease),lease}async narrowedToken(roles,options={}){return(await this.#call("POST","/v1/runs/self/tokens",options,
{roles})).token}receipt(options={}){return this.#call("GET","/v1/runs/self",options)}end(options={}){return this.#stop(new SubletError("run_ended","The run has been ended by this client.",{reason:"com\
pleted"})),this.#ending??=this.#finish(options).catch(error=>{throw this.#ending=void 0,error}).finally(()=>this.#parts.http.close()),this.#ending}async#finish(options){if(await unlessAborted(Promise.
all(this.#opens),options.signal),this.joined){await Promise.all(this.#holdings.held().map(id=>this.close(id,options)));let receipt2=await this.receipt(options);return{...receipt2,leases:receipt2.leases.
filter(({id})=>this.#holdings.has(id))}}let receipt=await this.#call("DELETE","/v1/runs/self",options);receipt.end_reason!=="completed"&&this.#loseAll(receipt.end_reason??"unknown_to_broker");for(let lease of receipt.
leases)this.#holdings.settle(lease);return receipt}#send(call,timeoutMs=CALL_TIMEOUT_MS){return this.#parts.http.send({...call,token:this.#parts.token,timeoutMs})}#call(method,path,{signal},body){return retrying(
this.#parts.settings.retryTimeoutMs,signal,()=>this.#send({method,path,signal,body}))}#stop(why){clearTimeout(this.#timer),this.#over.abort(why)}#wanted(){return this.#holdings.held().filter(id=>!this.#closing.
has(id))}#loseAll(reason){for(let id of this.#wanted())this.#holdings.lose(id,reason)}#beatAfter(delayMs){this.#timer=setTimeout(()=>{this.#beat()},delayMs).unref()}async#beat(){let{signal}=this.#over,
heldBefore=this.#holdings.held(),sentAt=performance.now(),call={method:"POST",path:"/v1/runs/self/heartbeat",signal},reply=await this.#send(call,Math.max(this.#intervalMs/2,1e3)).catch(error=>error);if(!signal.
aborted){if(reply instanceof SubletError)return this.#heartbeatFailed(reply);try{this.#inOutage&&this.#parts.listeners.onOutage?.(null),this.#holdings.review(reply,heldBefore.filter(id=>!this.#closing.
has(id)))}finally{this.#inOutage=!1,this.#confirmedAt=sentAt;let untilLossMs=this.#holdings.nextLossAt(Date.now())-Date.now()+HEARTBEAT_RETRY_MS;signal.aborted||this.#beatAfter(Math.min(this.#intervalMs,
untilLossMs))}}}#heartbeatFailed(error){if(error.code==="run_ended"||error.code==="invalid_token"){let reason=error.reason??"unknown_to_broker";this.#stop(error),this.#loseAll(reason),this.#parts.listeners.
onEnded?.(reason);return}this.#beatAfter(Math.max(HEARTBEAT_RETRY_MS,this.#intervalMs/10)*(.5+Math.random()/2)),this.#inOutage||this.#parts.listeners.onOutage?.(error),this.#inOutage=!0}};async function callOnce(settings,call){let http2=new Http(settings);try{return await retrying(settings.firstContactMs,call.signal,()=>http2.send({...call,timeoutMs:CALL_TIMEOUT_MS}))}finally{http2.close()}}var REPLACE_AHEAD_MS=16*6e4,REPLACE_AT_PART_LEFT=.7,MAX_ROUNDS=4;function credentialsOf({role,data,expires_at}){let[AccessKeyId,SecretAccessKey]=[data.access_key,data.secret_key],token=data.session_token??
data.security_token;if(typeof AccessKeyId!="string"||typeof SecretAccessKey!="string")throw invalidSettings(`The role ${role} gives no AWS keys: its secret lacks access_key or secret_key.`);return{Version:1,
AccessKeyId,SecretAccessKey,SessionToken:typeof token=="string"&&token!==""?token:void 0,Expiration:expires_at??void 0}}function isStale({revocable,expires_at,created_at},now){if(revocable||expires_at===
null)return!1;let lifeMs=Date.parse(expires_at)-Date.parse(created_at);return Date.parse(expires_at)-now<Math.min(REPLACE_AHEAD_MS,lifeMs*REPLACE_AT_PART_LEFT)}async function awsCredentials(role){let runToken=process.
env.SUBLET_RUN_TOKEN;if(!runToken)throw invalidSettings(`This works only inside a run. Start the job with: sublet exec --allow-role ${role} -- COMMAND`);let settings=resolveSettings({}),token=checkedToken(
runToken,"SUBLET_RUN_TOKEN"),call=request=>callOnce({...settings,firstContactMs:settings.retryTimeoutMs},{...request,token}),hasReplaced=!1;for(let round=0;round<MAX_ROUNDS;round++){let{leases}=await call(
{method:"GET",path:"/v1/runs/self"}),spent=leases.filter(lease2=>lease2.role===role&&lease2.opened_at!==null&&lease2.state!=="active"),idempotencyKey=`aws-credentials/${role}/${spent.length}`,lease=await call(
{method:"POST",path:"/v1/runs/self/leases",body:{role},idempotencyKey}).catch(error=>hasCode(error,"lease_closed")?void 0:Promise.reject(error));if(!lease)continue;let credentials=credentialsOf(lease);
if(hasReplaced||!isStale(lease,Date.now()))return credentials;await call({method:"DELETE",path:`/v1/leases/${lease.id}`}),hasReplaced=!0}throw new SubletError("lease_closed",`The leases of ${role} kee\
p being closed. Try again.`)}function addAwsCredentialsCommand(program2){program2.command("aws-credentials").description("Inside a run, print a role's AWS keys as a credential_process does").requiredOption("--role <name>","a role\
 that gives AWS keys").action(async({role})=>printJson(await awsCredentials(role)))}init_define_EMBEDDED_CONSOLE();init_define_EMBEDDED_FILES();init_define_EMBEDDED_CONSOLE();init_define_EMBEDDED_FILES();function collect(value,earlier=[]){return[...new Set([...earlier,value])]}function parseDuration(text2){let seconds=parseDurationSeconds(text2);if(seconds!==void 0)return seconds;throw new InvalidArgumentError(
"It must be a duration such as 30s or 5m.")}init_define_EMBEDDED_CONSOLE();init_define_EMBEDDED_FILES();var import_node_events3=require("node:events");init_define_EMBEDDED_CONSOLE();init_define_EMBEDDED_FILES();init_define_EMBEDDED_CONSOLE();init_define_EMBEDDED_FILES();async function listRoles(options={}){let{signal,env=process.env}=options,settings=resolveSettings(options),runToken=options.token===void 0?env.SUBLET_RUN_TOKEN:void 0,token=runToken?checkedToken(runToken,
"SUBLET_RUN_TOKEN"):await identityTokenFor(options,settings);return(await callOnce(settings,{method:"GET",path:"/v1/roles",token,signal})).items}init_define_EMBEDDED_CONSOLE();init_define_EMBEDDED_FILES();async function connect(options,firstCall){let{signal}=options,settings=resolveSettings(options),call={...await firstCall(settings),method:"POST",timeoutMs:CALL_TIMEOUT_MS,signal},http2=new Http(settings);
try{let sentAt=0,run=await retrying(settings.firstContactMs,signal,()=>(sentAt=performance.now(),http2.send(call)));if(typeof run.id!="string"||typeof run.heartbeat_timeout_seconds!="number")throw new SubletError(
"unexpected_reply",`${settings.address} is not a Sublet broker. Check the address.`);let token="token"in run?run.token:call.token;return new Run({http:http2,settings,listeners:options,run,sentAt,token,
joined:!("token"in run)})}catch(error){throw http2.close(),error}}function beginRun(options={}){let{roles,labels,heartbeatTimeoutSeconds}=options;return connect(options,async settings=>({path:"/v1/run\
s",token:await identityTokenFor(options,settings),body:{roles,labels,heartbeat_timeout_seconds:heartbeatTimeoutSeconds}}))}function joinRun(runToken,options={}){return connect(options,async()=>({path:"\
/v1/runs/self/heartbeat",token:checkedToken(runToken,"SUBLET_RUN_TOKEN")}))}function startRun(options={}){let{SUBLET_RUN_TOKEN:runToken,SUBLET_ADDR:runAddress}=options.env??process.env,isElsewhere=options.
address&&runAddress&&parseAddress(options.address)!==parseAddress(runAddress);return runToken&&options.token===void 0&&!isElsewhere?joinRun(runToken,options):beginRun(options)}init_define_EMBEDDED_CONSOLE();init_define_EMBEDDED_FILES();function withoutIdentity(env,keepsCiIdentity){let withheld=[...IDENTITY_VARIABLES,...keepsCiIdentity?[]:CI_IDENTITY_VARIABLES],isCopy=value=>!keepsCiIdentity&&!!value&&value===env.SUBLET_TOKEN;return Object.
fromEntries(Object.entries(env).filter(([name,value])=>!withheld.includes(name)&&!isCopy(value)))}init_define_EMBEDDED_CONSOLE();init_define_EMBEDDED_FILES();var import_node_child_process3=require("node:child_process"),import_node_events2=require("node:events"),import_node_os=require("node:os"),import_promises2=require("node:timers/promises");init_define_EMBEDDED_CONSOLE();init_define_EMBEDDED_FILES();var import_node_child_process=require("node:child_process"),import_node_fs2=require("node:fs");function readProc(pid,file){try{return(0,import_node_fs2.readFileSync)(
`/proc/${pid}/${file}`,"latin1")}catch{return""}}function tableFromProc(){return(0,import_node_fs2.readdirSync)("/proc").flatMap(name=>{let parent=/^\d+$/.test(name)?/\) [^Z] (\d+) [^)]*$/.exec(readProc(
name,"stat"))?.[1]:void 0;return parent===void 0?[]:[[Number(name),Number(parent)]]})}function tableFromPs(){try{return[...(0,import_node_child_process.execFileSync)("ps",["-A","-o","pid=,ppid=,stat="],
{encoding:"utf8",stdio:["ignore","pipe","ignore"]}).matchAll(/^\s*(\d+)\s+(\d+)\s+[^Z\s]/gm)].map(([,pid,parent])=>[Number(pid),Number(parent)])}catch{return[]}}function familyOf(pids,mark){let table=(0,import_node_fs2.existsSync)(
"/proc/self/stat")?tableFromProc():tableFromPs(),isMarked=pid=>mark!==void 0&&readProc(pid,"environ").includes(`${mark}=`),family=new Set(table.map(([pid])=>pid).filter(pid=>pids.includes(pid)||isMarked(
pid)));for(let member of family)for(let[pid,parent]of table)parent===member&&family.add(pid);return[...family]}function signalAll(pids,signal){for(let pid of pids)try{process.kill(pid,signal)}catch{}}init_define_EMBEDDED_CONSOLE();init_define_EMBEDDED_FILES();var import_node_child_process2=require("node:child_process"),GroupWitness=class _GroupWitness{#process=_GroupWitness.#start();static#start(){
let witness=(0,import_node_child_process2.spawn)("/bin/sh",["-c","ulimit -c 0; exec cat"],{stdio:["pipe","pipe","ignore"],env:{PATH:process.env.PATH}});return witness.on("error",()=>{}),witness.stdin?.
on("error",()=>{}),witness}async groupGot(signal){let witness=this.#process;return witness.pid!==void 0&&witness.exitCode===null&&witness.signalCode===null&&await new Promise(resolve4=>{let answered=()=>{
witness.off("exit",answered).stdout?.off("data",answered),resolve4()};witness.on("exit",answered).stdout?.on("data",answered),witness.stdin?.write("?")}),witness.signalCode===null?!1:(this.#process=_GroupWitness.#start(),
witness.signalCode===signal)}dismiss(){this.#process.kill("SIGKILL")}};var STOP_GRACE_MS=1e4,SIGNAL_LAG_MS=20,FORWARDED_SIGNALS=["SIGINT","SIGTERM","SIGHUP","SIGQUIT","SIGUSR1","SIGUSR2"];function exitCodeOfSignal(signal){return 128+import_node_os.constants.signals[signal]}
function failedToStart(file,error){return say(`Cannot run ${file}: ${{ENOENT:"command not found",EACCES:"permission denied",E2BIG:"the environment is too large"}[error.code??""]??error.code}.`),error.
code==="ENOENT"?127:126}async function outwait(known,mark,timeIsUp){let family=known;for(;!timeIsUp.aborted&&(family=familyOf(family,mark)).length>0;)await(0,import_promises2.setTimeout)(100,void 0,{signal:timeIsUp}).
catch(()=>{});signalAll(familyOf(family,mark),"SIGKILL")}async function stopFamily(child,exited,confinement){let mark=confinement?.mark,family=familyOf([child.pid??NaN],mark),timeIsUp=AbortSignal.timeout(
confinement?.graceMs()??STOP_GRACE_MS);child.kill("SIGTERM"),await Promise.race([exited.catch(()=>{}),(0,import_node_events2.once)(timeIsUp,"abort")]),timeIsUp.aborted||signalAll(family=familyOf(family,
mark),"SIGTERM"),await outwait(family,mark,timeIsUp),child.kill("SIGKILL")}async function stopSurvivors(known,confinement,wereSignalled){let survivors=familyOf(known,confinement.mark);survivors.length!==
0&&(say("The lock is kept until what the command has left running has stopped."),wereSignalled||signalAll(survivors,"SIGTERM"),await outwait(survivors,confinement.mark,AbortSignal.timeout(confinement.
graceMs())))}function startChild([file,...args2],env,output,confinement){let witness=new GroupWitness,child,forwarding=Promise.resolve(),stopping,known=[],groupWasSignalled=!1,exited=new Promise((resolve4,reject)=>{
try{let marked=confinement?{...env,[confinement.mark]:"1"}:env;child=(0,import_node_child_process3.spawn)(file,args2,{stdio:["inherit",...output.stdio],env:marked})}finally{output.started(child?.stdout,
child?.stderr)}child.on("exit",(code,signal)=>resolve4(signal?exitCodeOfSignal(signal):code??1)),child.on("error",error=>child?.pid===void 0&&reject(error))});async function settle(){confinement&&await(0,import_promises2.setTimeout)(
SIGNAL_LAG_MS),await forwarding,confinement&&(stopping??=stopSurvivors(known,confinement,groupWasSignalled)),witness.dismiss(),await stopping}return{pid:child?.pid,exited:exited.catch(error=>failedToStart(
file,error)).finally(settle),stop(){child&&(stopping??=stopFamily(child,exited,confinement))},forward(signal){confinement&&(known=familyOf([child?.pid??NaN,...known])),forwarding=forwarding.then(async()=>{
await witness.groupGot(signal)?groupWasSignalled=!0:child?.kill(signal)})}}}init_define_EMBEDDED_CONSOLE();init_define_EMBEDDED_FILES();var import_node_child_process4=require("node:child_process"),import_node_crypto2=require("node:crypto"),ASK_AT_PART_LEFT=1/3,KILL_AT_PART_LEFT=1/
10,MAX_WATCHDOG_GRACE_SECONDS=10,WATCHDOG=`read -r _ && exit
family() { echo "$1"; for child in $(ps -A -o pid= -o ppid= | awk -v of="$1" '$2 == of { print $1 }'); do family "$child"; done; }
marked() { grep -ls "$1=" /proc/[0-9]*/environ | cut -d/ -f3; }
all=$({ family "$0"; marked "$2"; } | sort -u); kill -TERM $all; sleep "$1"; kill -KILL $all $(marked "$2")`;function msUntil(run,partLeft){return Math.max((run.confirmedForSeconds-run.heartbeatTimeoutSeconds*
partLeft)*1e3,0)}function confinementOf(run){return{mark:`SUBLET_HOLDER_${(0,import_node_crypto2.randomBytes)(8).toString("hex")}`,graceMs:()=>Math.floor(msUntil(run,KILL_AT_PART_LEFT))}}function isConfirmed(run){
return msUntil(run,ASK_AT_PART_LEFT)>0}function raiseFence(run,pid,{mark},onUnconfirmed){let timer,watch=()=>{timer=setTimeout(()=>isConfirmed(run)?watch():onUnconfirmed(),msUntil(run,ASK_AT_PART_LEFT))};
watch();let graceSeconds=Math.min(Math.floor(run.heartbeatTimeoutSeconds/4),MAX_WATCHDOG_GRACE_SECONDS),watchdog=pid===void 0?void 0:(0,import_node_child_process4.spawn)("/bin/sh",["-c",WATCHDOG,`${pid}`,
`${graceSeconds}`,mark],{detached:!0,stdio:["pipe","ignore","ignore"],env:{PATH:process.env.PATH}}).on("error",()=>{});return()=>{clearTimeout(timer),watchdog?.stdin.on("error",()=>{}).end(`
`)}}init_define_EMBEDDED_CONSOLE();init_define_EMBEDDED_FILES();init_define_EMBEDDED_CONSOLE();init_define_EMBEDDED_FILES();var PUBLIC_FIELDS=new Set(["username","user","accessor","policies","scope","serial_number","certificate","issuing_ca","ca_chain","authority_\
key_id","private_key_type","signed_key","arn","expiration","lock_id","lock_path"]),MIN_DISTINCT_LENGTH=8;function textsIn(value){return typeof value=="string"?value===""?[]:[value]:typeof value=="obje\
ct"&&value!==null?Object.values(value).flatMap(textsIn):[]}function isPublic(field,data){return PUBLIC_FIELDS.has(field)||field==="access_key"&&"secret_key"in data}function secretsOf({data}){return Object.
entries(data).flatMap(([field,value])=>isPublic(field,data)?[]:textsIn(value).map(text2=>({field,text:text2})))}function base64FormsOf(secret){let bytes=Buffer.from(secret),embedded=[0,1,2].map(before=>Buffer.
concat([Buffer.alloc(before),bytes]).toString("base64").slice(Math.ceil(before*4/3),Math.floor((before+bytes.length)*4/3))),wrapped=[/.{8,64}/g,/.{8,76}/g].flatMap(line=>embedded[0]?.match(line)??[]);
return[bytes.toString("base64"),...embedded,...wrapped]}function formsOf(secret){if(secret.length<MIN_DISTINCT_LENGTH)return[secret];let inJson=JSON.stringify(secret).slice(1,-1),inGoJson=inJson.replace(
/[&<>]/g,character=>`\\u00${character.charCodeAt(0).toString(16)}`),inQuery=new URLSearchParams({s:secret}).toString().slice(2),inPath=encodeURIComponent(secret.toWellFormed());return[...new Set([secret,
inJson,inGoJson,inQuery,inPath,...base64FormsOf(secret)])]}function linesOf(secret){return secret.split(/[\r\n]/).map(line=>line.trim()).filter(line=>line.length>=MIN_DISTINCT_LENGTH&&!/^-----(BEGIN|END) [A-Z0-9 ]+-----$/.
test(line))}function mergeLeases(leases){let merged={env:new Map,files:new Map},setBy=new Map;for(let lease of leases)for(let kind of["env","files"])for(let[variable,value]of Object.entries(lease[kind])){if(!/^[A-Za-z_]\w*$/.
test(variable))throw new UsageError(`The broker sent a malformed variable name for ${lease.role}.`);let rival=setBy.get(variable);if(rival!==void 0&&merged[kind].get(variable)!==value)throw new UsageError(
`The roles ${rival} and ${lease.role} both set ${variable}. Lease them in separate commands.`);setBy.set(variable,lease.role),merged[kind].set(variable,value)}return{env:Object.fromEntries(merged.env),
files:Object.fromEntries(merged.files)}}function textsToMask(leases){return[...new Set(leases.flatMap(secretsOf).flatMap(({text:text2})=>[...formsOf(text2),text2.trim(),...linesOf(text2)]))]}init_define_EMBEDDED_CONSOLE();init_define_EMBEDDED_FILES();var import_node_child_process5=require("node:child_process"),import_node_fs3=require("node:fs"),import_node_net=require("node:net"),import_node_os2=require("node:os"),
import_node_path=require("node:path"),import_node_tty=require("node:tty");init_define_EMBEDDED_CONSOLE();init_define_EMBEDDED_FILES();function slotOf(window){return Math.imul(window,2654435761)>>>16}var INLINE_BYTES=32;function agree(data,at,secret,length){for(let offset=Math.min(length,INLINE_BYTES)-1;offset>=4;offset--)if(data[at+
offset]!==secret[offset])return!1;return length<=INLINE_BYTES||data.compare(secret,0,length,at,at+length)===0}var Masker=class{#secretsByStart=new Map;#mayStart=new Uint8Array(65536);#shortStarts=new Set;#held=Buffer.
alloc(0);#heldCovered=0;#endsInMask=!1;constructor(secrets){for(let text2 of new Set(secrets)){let secret=Buffer.from(text2);if(secret.length<4)continue;let start=secret.readInt32BE(0);this.#secretsByStart.
set(start,[...this.#secretsByStart.get(start)??[],secret]),this.#mayStart[slotOf(start)]=1;for(let length=1;length<4;length++)this.#shortStarts.add(secret.toString("latin1",0,length))}}push(chunk){return this.#mask(
this.#held.length>0?Buffer.concat([this.#held,chunk]):chunk,!1)}end(){return this.#mask(this.#held,!0)}#nextCandidate(data,from){let mayStart=this.#mayStart,at=from;if(at+4>data.length)return at;for(let window=data.
readUIntBE(at,3);at+4<=data.length&&(window=window<<8|data[at+3],mayStart[slotOf(window)]!==1);at++);return at}#matchAt(data,at,isLast){let rest=data.length-at;if(rest<4)return!isLast&&this.#shortStarts.
has(data.toString("latin1",at))?-1:0;let longest=0;for(let secret of this.#secretsByStart.get(data.readInt32BE(at))??[]){let compared=Math.min(secret.length,rest);if(agree(data,at,secret,compared)){if(compared===
secret.length)longest=Math.max(longest,compared);else if(!isLast)return-1}}return longest}#mask(data,isLast){let output=Buffer.from(data),written=0,done=this.#heldCovered,passUpTo=end=>{end<=done||(written!==
done&&output.copyWithin(written,done,end),written+=end-done,done=end,this.#endsInMask=!1)},at=this.#nextCandidate(data,0);for(;at<data.length;at=this.#nextCandidate(data,at+1)){let length=this.#matchAt(
data,at,isLast);if(length<0)break;if(length!==0){passUpTo(at);for(let count=this.#endsInMask?0:3;count>0;count--)output[written++]=42;done=Math.max(done,at+length),this.#endsInMask=!0}}return passUpTo(
at),this.#held=Buffer.from(data.subarray(at)),this.#heldCovered=done-at,output.subarray(0,written)}};var LINGER_MS=500;function realPipe(){let folder;try{folder=(0,import_node_fs3.mkdtempSync)((0,import_node_path.join)((0,import_node_os2.tmpdir)(),"sublet-"));let path=(0,import_node_path.join)(folder,
"pipe");return(0,import_node_child_process5.execFileSync)("mkfifo",[path],{stdio:"ignore"}),{read:(0,import_node_fs3.openSync)(path,import_node_fs3.constants.O_RDONLY|import_node_fs3.constants.O_NONBLOCK),
write:(0,import_node_fs3.openSync)(path,import_node_fs3.constants.O_WRONLY)}}catch{return}finally{folder&&(0,import_node_fs3.rmSync)(folder,{recursive:!0})}}function goToTheSamePlace(){let[out,err]=[(0,import_node_fs3.fstatSync)(
1),(0,import_node_fs3.fstatSync)(2)];return out.ino!==0&&out.ino===err.ino&&out.dev===err.dev}var MaskedOutput=class{stdio;#secrets;#relays=[];#commandExited=!1;constructor(secrets){this.#secrets=secrets;
let stdout=this.#plan(process.stdout,1);this.stdio=[stdout,typeof stdout=="number"&&goToTheSamePlace()?stdout:this.#plan(process.stderr,2)]}started(stdout,stderr){for(let descriptor of new Set(this.stdio))
typeof descriptor=="number"&&(0,import_node_fs3.closeSync)(descriptor);stdout&&this.#relay(stdout,process.stdout),stderr&&this.#relay(stderr,process.stderr)}async drain(){this.#commandExited=!0;for(let{
source}of this.#relays)source.resume();let timer=setTimeout(()=>setImmediate(()=>this.#relays.forEach(({source})=>source.destroy())),LINGER_MS);await Promise.all(this.#relays.map(({closed})=>closed)),
clearTimeout(timer)}#plan(target,descriptor){if(this.#secrets.length===0||(0,import_node_tty.isatty)(descriptor))return"inherit";let pipe=realPipe();return pipe?(this.#relay(new import_node_net.Socket(
{fd:pipe.read,readable:!0,writable:!1}),target),pipe.write):"pipe"}#relay(source,target){let masker=new Masker(this.#secrets);source.on("data",chunk=>{!target.write(masker.push(chunk))&&!this.#commandExited&&
source.pause()}),source.on("error",()=>{}),target.on("drain",()=>source.resume()),target.on("error",()=>source.destroy());let closed=new Promise(resolve4=>source.once("close",()=>target.write(masker.end(),
()=>resolve4())));this.#relays.push({source,closed})}};init_define_EMBEDDED_CONSOLE();init_define_EMBEDDED_FILES();var import_promises3=require("node:timers/promises");var FIRST_POLL_MS=500,MAX_POLL_MS=5e3,FRESH_MS=2e3;async function openWhenFree(run,role,giveUpAt,signal){let lastSaid;for(let pollMs=FIRST_POLL_MS;;pollMs=Math.min(pollMs*1.5,MAX_POLL_MS)){try{return await run.
open(role,{signal})}catch(error){if(!hasCode(error,"lock_held")||performance.now()>=giveUpAt)throw error;error.message!==lastSaid&&say(`Waiting. ${lastSaid=error.message}`)}await(0,import_promises3.setTimeout)(
Math.min(pollMs*(.75+Math.random()/2),giveUpAt-performance.now()),void 0,{signal})}}async function openRoles(run,roles,waitSeconds,signal){if(waitSeconds===void 0)return Promise.all(roles.map(role=>run.
open(role,{signal})));let startedAt=performance.now(),giveUpAt=startedAt+waitSeconds*1e3,leases=[];for(let role of roles.toSorted())leases.push(await openWhenFree(run,role,giveUpAt,signal));if(performance.
now()-startedAt<FRESH_MS)return leases;let lastLock=leases.findLastIndex(({exclusive})=>exclusive),refreshed=leases.map(async(lease,position)=>position>lastLock||lease.renewable||lease.expires_at===null?
lease:(await run.close(lease.id,{signal}),run.open(lease.role,{signal})));return Promise.all(refreshed)}init_define_EMBEDDED_CONSOLE();init_define_EMBEDDED_FILES();var REPORTING_LISTENERS={onLost:({role,reason})=>say(`The lease of ${role} is lost (${reason}).`),onExpiring:({role,max_expires_at})=>say(`The lease of ${role} cannot be renewed past ${max_expires_at}\
.`),onEnded:reason=>say(`The run has ended (${reason}).`),onOutage:error=>say(error?`Heartbeats are failing, and go on. ${error.message}`:"Heartbeats work again.")};function fateOf({state:state2,role,
expires_at,last_error,opened_at}){if(opened_at===null)return;if(state2==="revoked")return["Revoked",role];if(state2==="released")return["Cannot be revoked",`${role} (${expires_at?`expires at ${expires_at}`:
"does not expire"})`];let item=last_error?`${role} (${last_error})`:role;return[state2==="abandoned"?"Abandoned by an operator":"Not revoked yet, and the broker keeps trying",item]}function summaryOf({
leases}){let groups=new Map;for(let[heading,item]of leases.map(fateOf).filter(fate=>fate!==void 0)){let items=groups.get(heading)??new Map;groups.set(heading,items.set(item,(items.get(item)??0)+1))}let list=items=>[
...items].map(([item,count])=>count>1?`${item} x${count}`:item).join(", ");return[...groups].map(([heading,items])=>`${heading}: ${list(items)}.`).join(" ")}init_define_EMBEDDED_CONSOLE();init_define_EMBEDDED_FILES();var import_node_child_process6=require("node:child_process"),import_node_fs4=require("node:fs"),import_node_os3=require("node:os"),import_node_path2=require("node:path");function writeSecretFiles(folder,files){return Object.fromEntries(Object.entries(files).map(([variable,content])=>{let path=(0,import_node_path2.join)(folder,variable);return(0,import_node_fs4.writeFileSync)(
path,content,{mode:384,flag:"wx"}),[variable,path]}))}var SecretFiles=class{#remove;write(files){if(Object.keys(files).length===0)return{};let parent=(0,import_node_path2.resolve)(process.env.XDG_RUNTIME_DIR||
(0,import_node_os3.tmpdir)());try{let folder=(0,import_node_fs4.mkdtempSync)((0,import_node_path2.join)(parent,"sublet-")),janitor=(0,import_node_child_process6.spawn)("/bin/sh",["-c",'read -r _; exec\
 rm -rf "$0"',folder],{detached:!0,stdio:["pipe","ignore","ignore"],env:{PATH:process.env.PATH}}).on("error",()=>{});return this.#remove=()=>{(0,import_node_fs4.rmSync)(folder,{recursive:!0,force:!0}),
janitor.kill()},writeSecretFiles(folder,files)}catch(error){throw new UsageError(`Cannot write the role's files under ${parent} (${error.code}).`)}}remove(){this.#remove?.()}};var OWN_FAILURE=125,STOPPED=124,END_TIMEOUT_MS=2e4,FLUSH_MS=1e3;async function endRun(run,locks){let signal=AbortSignal.timeout(END_TIMEOUT_MS);try{return run.joined&&await Promise.allSettled(locks.map(
id=>run.close(id,{signal}))),summaryOf(await run.end({signal}))}catch(error){return`The leases are not confirmed revoked. The broker revokes them once it misses the run's heartbeats. ${signal.aborted?
`The broker did not confirm within ${END_TIMEOUT_MS/1e3} s.`:describeError(error)}`}}var Execution=class{#options;#interrupt=new AbortController;#files=new SecretFiles;#run;#output;#child;#ending;#stopped=!1;#locks=[];#lost=new Set;#lowerFence;constructor(options){
this.#options=options,(0,import_node_events3.setMaxListeners)(0,this.#interrupt.signal)}onSignal(name){this.#child?this.#child.forward(name):this.#interrupt.abort(name),this.#ending?.then(()=>setTimeout(
()=>process.exit(exitCodeOfSignal(name)),FLUSH_MS).unref())}async exitCodeOf(command2){let{signal}=this.#interrupt;try{this.#child=await this.#start(command2);let code=await this.#child.exited;return this.#stopped?
STOPPED:code}catch(error){return this.#stopped?STOPPED:signal.aborted?exitCodeOfSignal(signal.reason):(say(describeError(error)),OWN_FAILURE)}finally{this.#child=void 0,this.#lowerFence?.()}}async finish(){
this.#ending=this.#run?endRun(this.#run,this.#locks):Promise.resolve(""),this.#files.remove();let[lastLine]=await Promise.all([this.#ending,this.#output?.drain()]);lastLine&&say(lastLine)}#onLoss(leaseId){
leaseId!==void 0&&this.#lost.add(leaseId),((leaseId===void 0?this.#locks.length>0:this.#locks.includes(leaseId))||this.#options.onLoss==="stop")&&this.#stop()}#stop(){this.#stopped||(this.#stopped=!0,
this.#interrupt.abort(),this.#child&&say("Stopping the command."),this.#child?.stop())}#fence(run,child,confinement){this.#lowerFence=raiseFence(run,child.pid,confinement,()=>{say("The broker has not \
confirmed the lock for too long, and may soon release it."),this.#stop()})}async#start(command2){let{role:roles=[],allowRole=[],heartbeatTimeout,mask:mask2,keepCiIdentity=!1}=this.#options,{signal}=this.#interrupt,
named=[...new Set([...roles,...allowRole])],run=await startRun({...REPORTING_LISTENERS,onLost:lease=>{REPORTING_LISTENERS.onLost(lease),this.#onLoss(lease.id)},onEnded:reason=>{REPORTING_LISTENERS.onEnded(
reason),this.#onLoss()},roles:named.length>0?named:void 0,heartbeatTimeoutSeconds:heartbeatTimeout,signal});this.#run=run;let token=run.joined&&named.length>0?await run.narrowedToken(named,{signal}):run.
token,leases=await openRoles(run,roles,this.#options.wait,signal);if(this.#locks=leases.filter(({exclusive})=>exclusive).map(({id})=>id),this.#locks.some(id=>this.#lost.has(id)||!isConfirmed(run)))throw new UsageError(
"The lock can no longer be confirmed, so the command is not run.");signal.throwIfAborted();for(let{role,env:env2,files:files2,exclusive}of leases)!exclusive&&Object.keys({...env2,...files2}).length===
0&&say(`The role ${role} has no env or files, so the command gets nothing from it.`);let{env,files}=mergeLeases(leases),own={...env,...this.#files.write(files),SUBLET_ADDR:run.address,SUBLET_RUN_TOKEN:token};
this.#output=new MaskedOutput(mask2?[token,...textsToMask(leases)]:[]);let confinement=this.#locks.length>0?confinementOf(run):void 0,child=startChild(command2,{...withoutIdentity(process.env,keepCiIdentity),
...own},this.#output,confinement);return confinement&&this.#fence(run,child,confinement),child}};async function execInRun(command2,options){let execution=new Execution(options);for(let name of FORWARDED_SIGNALS)
process.on(name,()=>execution.onSignal(name));process.stderr.on("error",()=>{});let code=await execution.exitCodeOf(command2);return await execution.finish(),code}function addExecCommand(program2){program2.command("exec").description("Run a command with leased credentials, and revoke them once it has exited").usage("[options] -- <command...>").argument("<comman\
d...>","the command and its arguments").option("--role <name>","lease this role and set its env for the command; may be repeated",collect).option("--allow-role <name>","let the command open this role \
by itself; may be repeated",collect).option("--heartbeat-timeout <duration>","how long the credentials outlive a killed sublet",parseDuration).option("--wait <duration>","how long to wait for a lock t\
hat someone else holds",parseDuration).addOption(new Option("--on-loss <action>","what to do when a lease is lost").choices(["warn","stop"]).default("warn")).option("--no-mask","pass the command's out\
put on without masking secrets in it").option("--keep-ci-identity","let the command get the CI job's own token too").passThroughOptions().exitOverride(error=>process.exit(error.exitCode===0?0:OWN_FAILURE)).
action(async(command2,options)=>{process.exitCode=await execInRun(command2,options)})}init_define_EMBEDDED_CONSOLE();init_define_EMBEDDED_FILES();function linesOf2(roles){return tableOf([["ROLE","SETS","PARAMS","DESCRIPTION"],...roles.map(({name,env,files,params,description})=>[name,[...env,...files].join(",")||"-",params.join(",")||"-",description??
""])])}function addRolesCommand(program2){program2.command("roles").description("List the roles that you may lease").option("--json","print JSON").action(async({json})=>{let roles=await listRoles();json?
printJson(roles):printLines(roles.length>0?linesOf2(roles):["No role allows you."])})}init_define_EMBEDDED_CONSOLE();init_define_EMBEDDED_FILES();init_define_EMBEDDED_CONSOLE();init_define_EMBEDDED_FILES();var import_node_fs7=require("node:fs"),import_node_os4=require("node:os"),import_node_path4=require("node:path"),import_node_sea=require("node:sea");init_define_EMBEDDED_CONSOLE();init_define_EMBEDDED_FILES();var import_node_crypto3=require("node:crypto");init_define_EMBEDDED_CONSOLE();init_define_EMBEDDED_FILES();var import_node_fs5=require("node:fs"),PACKAGE_FILES={manifest:"package.json",providerRelease:"terraform-provider.json",providerBundle:"dist\
/terraform-provider-sublet.cjs"};function readPackageFile(file){return typeof define_EMBEDDED_FILES_default=="object"?Buffer.from(define_EMBEDDED_FILES_default[file]):(0,import_node_fs5.readFileSync)(
new URL(`../../${PACKAGE_FILES[file]}`,void 0))}function packageVersion(){return JSON.parse(readPackageFile("manifest").toString()).version}var PROVIDER_SOURCE="sublet.internal/sublet/sublet";function providerPackage(){let{version,sha256}=JSON.parse(readPackageFile("providerRelease").toString()),bundle=readPackageFile("providerBundle");if((0,import_node_crypto3.createHash)(
"sha256").update(bundle).digest("hex")!==sha256)throw new UsageError(`The provider's bundle is not the one of version ${version}. Build it after \`npm ci\`, or, if you changed its sources, give it a new\
 version: npm run provider -- VERSION`);let fileName=`terraform-provider-sublet_v${version}.cjs`,hash=`h1:${(0,import_node_crypto3.createHash)("sha256").update(`${sha256}  ${fileName}
`).digest("base64")}`;return{version,fileName,bundle,hash}}init_define_EMBEDDED_CONSOLE();init_define_EMBEDDED_FILES();var import_node_fs6=require("node:fs"),import_node_path3=require("node:path");function replaceFile(path,content,mode2,draftFolder=(0,import_node_path3.dirname)(path)){let draft=(0,import_node_path3.join)(draftFolder,`.sublet-${process.pid}`);try{(0,import_node_fs6.mkdirSync)((0,import_node_path3.dirname)(
path),{recursive:!0});try{(0,import_node_fs6.writeFileSync)(draft,content,{mode:mode2}),(0,import_node_fs6.renameSync)(draft,path)}finally{(0,import_node_fs6.rmSync)(draft,{force:!0})}}catch(error){throw new UsageError(
`Cannot write ${path} (${error.code}).`)}}var PLATFORMS=["darwin_amd64","darwin_arm64","linux_amd64","linux_arm64"];function readExecutable(path){try{return(0,import_node_fs7.readFileSync)(path)}catch(error){let code=error.code;throw new UsageError(
`Cannot read the provider's single executable ${path} (${code}). Name it with --executable.`)}}function installProvider(options){let{version,fileName,bundle}=providerPackage(),mirror=(0,import_node_path4.resolve)(
options.dir??(0,import_node_path4.join)((0,import_node_os4.homedir)(),".terraform.d","plugins")),folder=(0,import_node_path4.join)(mirror,PROVIDER_SOURCE,version),executable=options.executable??((0,import_node_sea.isSea)()?
(0,import_node_path4.join)((0,import_node_path4.dirname)(process.execPath),"terraform-provider-sublet"):void 0),beside=(0,import_node_path4.join)(folder,`${process.platform}_${process.arch==="x64"?"am\
d64":process.arch}.bin`);executable!==void 0&&replaceFile(beside,readExecutable(executable),493);for(let platform of PLATFORMS)replaceFile((0,import_node_path4.join)(folder,platform,fileName),bundle,493,
folder);return executable===void 0&&(0,import_node_fs7.rmSync)(beside,{force:!0}),`Installed ${PROVIDER_SOURCE} ${version} in ${mirror}. ${executable===void 0?"It runs on the node in PATH.":"It runs a\
s a single executable."}`}init_define_EMBEDDED_CONSOLE();init_define_EMBEDDED_FILES();var import_node_fs8=require("node:fs"),import_node_path5=require("node:path");var OPENING=`^[ \\t]*provider[ \\t]+"${PROVIDER_SOURCE.replaceAll(".","\\.")}"`,ENTRY=new RegExp(`${OPENING}[ \\t]*\\{[^{}]*^[ \\t]*\\}`,"m");function entryFor({version,hash},old){let field=name=>new RegExp(
`^\\s*${name}\\s*=\\s*"([^"]*)"`,"m").exec(old)?.[1],constraints=field("constraints"),kept=field("version")===version?old.match(/(?<=")(h1|zh):[^"]+(?=")/g)??[]:[];return[`provider "${PROVIDER_SOURCE}\
" {`,...constraints?[`  version     = "${version}"`,`  constraints = "${constraints}"`]:[`  version = "${version}"`],"  hashes = [",...[...new Set([hash,...kept])].toSorted().map(each=>`    "${each}",`),
"  ]","}"].join(`
`)}function withEntry(text2,provider,path){let newline=text2.includes(`\r
`)?`\r
`:`
`,old=ENTRY.exec(text2)?.[0],entry=entryFor(provider,old??"").replaceAll(`
`,newline);if(/^(<{7}|>{7}) /m.test(text2)||old===void 0&&new RegExp(OPENING,"m").test(text2))throw new UsageError(`${path} has a merge conflict or a malformed entry. Mend it first.`);if(old!==void 0)
return text2.replace(ENTRY,()=>entry);let gap=text2===""?"":text2.endsWith(`
`)?newline:newline+newline;return text2+gap+entry+newline}function lockProvider(folder){if(!(0,import_node_fs8.statSync)(folder,{throwIfNoEntry:!1})?.isDirectory())throw new UsageError(`${folder} is n\
ot a folder.`);let provider=providerPackage(),path=(0,import_node_path5.join)(folder,".terraform.lock.hcl"),exists=(0,import_node_fs8.existsSync)(path),text2=exists?(0,import_node_fs8.readFileSync)(path,
"utf8"):"",bom=text2.startsWith("\uFEFF")?"\uFEFF":"",next=bom+withEntry(text2.slice(bom.length),provider,path);return next===text2?`${path} already locks ${PROVIDER_SOURCE} at ${provider.version}.`:(replaceFile(
exists?(0,import_node_fs8.realpathSync)(path):path,next,exists?(0,import_node_fs8.statSync)(path).mode:420),`Locked ${PROVIDER_SOURCE} at ${provider.version} in ${path}.`)}function addTerraformCommands(program2){let terraform=program2.command("terraform").description("Set up the provider for Terraform and OpenTofu");terraform.command("install").description("Put the prov\
ider where a plain `terraform init` or `tofu init` finds it").option("--dir <dir>","a filesystem mirror to put it in, and not the user's plugin folder").option("--executable <file>","the provider's si\
ngle executable, for a machine without Node").action(options=>{process.stdout.write(`${installProvider(options)}
`)}),terraform.command("lock").description("Write the provider's entry in .terraform.lock.hcl, valid on every platform and in either form").argument("[dir...]","the root modules",["."]).action(folders=>{
for(let folder of folders)process.stdout.write(`${lockProvider(folder)}
`)})}function createClientProgram(){let program2=new Command("sublet").description("Opens short-lived credentials for a run, renews them while it lives, and revokes them when it ends.").version(packageVersion()).
enablePositionalOptions();return addExecCommand(program2),addAwsCredentialsCommand(program2),addRolesCommand(program2),addTerraformCommands(program2),program2}function runProgram(program2,args2){program2.
parseAsync(args2,{from:"user"}).catch(error=>{say(describeError(error)),process.exitCode=1})}init_define_EMBEDDED_CONSOLE();init_define_EMBEDDED_FILES();var import_node_child_process7=require("node:child_process"),import_node_events4=require("node:events"),import_node_fs10=require("node:fs"),
import_consumers=require("node:stream/consumers");init_define_EMBEDDED_CONSOLE();init_define_EMBEDDED_FILES();var import_node_fs9=require("node:fs");function endJobRun({address,token,caCertFile,folder}){return(0,import_node_fs9.rmSync)(folder,{recursive:!0,force:!0}),callOnce(resolveSettings({address,caCertFile:caCertFile??""}),{method:"DELETE",path:"\
/v1/runs/self",token})}var WATCH_INTERVAL_MS=250;function statOf(pid){try{let[,name="",state2="",parent]=/\((.*)\) (\S) (\d+)/s.exec((0,import_node_fs10.readFileSync)(`/proc/${pid}/stat`,"utf8"))??[];return{name,state:state2,
parent:Number(parent)}}catch{return}}function findRunner(pid=process.ppid){if(!(pid>1))return null;let stat=statOf(pid);return stat&&/^(ba|da|a)?sh$/.test(stat.name)?findRunner(stat.parent):pid}function isAlive(pid){
try{process.kill(pid,0)}catch(error){if(error.code==="ESRCH")return!1}return statOf(pid)?.state!=="Z"}async function startKeeper(bundle,handover){let keeper=(0,import_node_child_process7.spawn)(process.
execPath,[bundle,"keeper"],{detached:!0,stdio:["pipe","pipe","ignore"]});if(keeper.stdin.end(JSON.stringify({...handover,runnerPid:findRunner()})),!await Promise.race([(0,import_node_events4.once)(keeper.
stdout,"data").then(()=>!0),(0,import_node_events4.once)(keeper,"exit").then(()=>!1)])||keeper.pid===void 0)throw new UsageError("The process that keeps the run alive did not start.");return keeper.stdout.
destroy(),keeper.unref(),keeper.pid}async function keep(){let orders=JSON.parse(await(0,import_consumers.text)(process.stdin)),ending,end=()=>{ending??=endJobRun(orders).then(()=>process.exit(0),()=>process.
exit(1))};process.on("SIGTERM",end),await joinRun(orders.token,{address:orders.address,caCertFile:orders.caCertFile,onEnded:()=>process.exit(0)}),setInterval(()=>orders.runnerPid!==null&&!isAlive(orders.
runnerPid)&&end(),WATCH_INTERVAL_MS),process.stdout.write(`up
`)}init_define_EMBEDDED_CONSOLE();init_define_EMBEDDED_FILES();var import_node_fs12=require("node:fs"),import_node_path6=require("node:path");init_define_EMBEDDED_CONSOLE();init_define_EMBEDDED_FILES();var import_node_crypto4=require("node:crypto"),import_node_fs11=require("node:fs");function input(name){return(process.env[`INPUT_${name.toUpperCase()}`]??"").trim()}function listInput(name){return[...new Set(input(name).split(/[\s,]+/).filter(Boolean))]}function state(name){return process.
env[`STATE_${name}`]||void 0}function command(name,text2){let escaped=text2.replaceAll("%","%25").replaceAll("\r","%0D").replaceAll(`
`,"%0A");return new Promise(resolve4=>process.stdout.write(`::${name}::${escaped}
`,()=>resolve4()))}function runnerPath(variable){let path=process.env[variable];if(path)return path;throw new UsageError(`${variable} is not set. This action runs only under a GitHub Actions runner.`)}
function append(file,text2){(0,import_node_fs11.appendFileSync)(runnerPath(file),`${text2}
`)}function assign(file,values){let entries=Object.entries(values).map(([name,value])=>{let delimiter=`sublet_${(0,import_node_crypto4.randomUUID)()}`;if(value.includes(delimiter))throw new UsageError(
`The value of ${name} holds its own delimiter.`);return`${name}<<${delimiter}
${value}
${delimiter}
`});(0,import_node_fs11.appendFileSync)(runnerPath(file),entries.join(""))}function runOptions(){let address=input("address")||process.env.SUBLET_ADDR;if(!address)throw new UsageError('The input "address" must be the URL of the broker.');let timeout=input("heartbeat-timeout"),
heartbeatTimeoutSeconds=parseDurationSeconds(timeout);if(timeout&&heartbeatTimeoutSeconds===void 0)throw new UsageError('The input "heartbeat-timeout" must be a duration such as 30s.');let named=[...new Set(
[...listInput("roles"),...listInput("allow-roles")])];return{address,heartbeatTimeoutSeconds,roles:named.length>0?named:void 0}}function wantsTerraform(){let value=input("terraform").toLowerCase();if(![
"","true","false"].includes(value))throw new UsageError('The input "terraform" must be true or false.');return value==="true"}async function mask(texts){let isLongEnough=line=>line.length>=4;for(let text2 of texts){
let lines=text2.split(/[\r\n]/).map(line=>line.trim()).filter(Boolean),values=lines.length>0&&lines.every(isLongEnough)?[text2]:lines.filter(isLongEnough);for(let value of values)await command("add-ma\
sk",value)}}function provideCommand(folder,bundle){let bin=(0,import_node_path6.join)(folder,"bin");(0,import_node_fs12.mkdirSync)(bin),(0,import_node_fs12.writeFileSync)((0,import_node_path6.join)(bin,
"sublet"),`#!/bin/sh
exec ${shellQuote(process.execPath)} ${shellQuote(bundle)} cli "$@"
`,{mode:493}),append("GITHUB_PATH",bin)}async function leaseForJob(run,bundle,withTerraform){let folder=(0,import_node_fs12.mkdtempSync)((0,import_node_path6.join)(runnerPath("RUNNER_TEMP"),"sublet-")),
caCertFile=process.env.SUBLET_CACERT?(0,import_node_path6.resolve)(process.env.SUBLET_CACERT):void 0,handover={address:run.address,token:run.token,caCertFile,folder};assign("GITHUB_STATE",{handover:JSON.
stringify(handover)});let leases=await Promise.all(listInput("roles").map(role=>run.open(role)));await mask(textsToMask(leases));let{env,files}=mergeLeases(leases);assign("GITHUB_STATE",{keeper:String(
await startKeeper(bundle,handover))}),provideCommand(folder,bundle),withTerraform&&printLines([installProvider({})]);let own={SUBLET_ADDR:run.address,SUBLET_RUN_TOKEN:run.token,SUBLET_NODE:process.execPath};
assign("GITHUB_ENV",{...env,...writeSecretFiles(folder,files),...own,...caCertFile&&{SUBLET_CACERT:caCertFile}}),printLines([`Began ${run.id}.`,...leases.map(({role,env:set,files:named})=>`Leased ${role}\
: ${Object.keys({...set,...named}).join(", ")}`)])}async function mainStep(bundle){let withTerraform=wantsTerraform(),run=await beginRun(runOptions());try{await mask([run.token]),await leaseForJob(run,
bundle,withTerraform)}catch(error){throw await run.end().catch(()=>{}),error}}init_define_EMBEDDED_CONSOLE();init_define_EMBEDDED_FILES();function cell(text2){return(text2??"").replace(/[^\w :./-]/g,character=>/\s/.test(character)?" ":`&#${character.codePointAt(0)};`)}function tableOf2({id,end_reason,leases}){let rows=leases.map(({role,
state:fate,lost,reason,expires_at,last_error})=>{let note=fate==="released"?`Cannot be revoked. Expires: ${expires_at??"never"}`:last_error;return[role,lost?`${fate}, lost`:fate,reason,note].map(cell)}),
table=[["Role","State","Reason","Note"],["---","---","---","---"],...rows].map(row=>`| ${row.join(" | ")} |`);return[`### Sublet: ${cell(id)} (${cell(end_reason)})`,"",...rows.length>0?table:["Nothing\
 was leased."]].join(`
`)}function stopKeeper(){try{process.kill(Number(state("keeper")),"SIGKILL")}catch{}}async function postStep(){let handover=state("handover");if(handover===void 0)return;let receipt;try{receipt=await endJobRun(
JSON.parse(handover))}catch(error){return stopKeeper(),command("warning",`The leases are not confirmed revoked. The heartbeat timeout will end the run. ${describeError(error)}`)}receipt.end_reason==="\
completed"?stopKeeper():await command("warning",`The run ended before the job did (${receipt.end_reason}).`);for(let{role,reason,lost}of receipt.leases)lost&&await command("warning",`The lease of ${role}\
 was lost (${reason}).`);let summary=summaryOf(receipt)||"Nothing was leased.";receipt.state==="ended"?printLines([summary]):await command("warning",summary),append("GITHUB_STEP_SUMMARY",tableOf2(receipt))}function step(work){work.catch(async error=>{await command("error",describeError(error)),process.exit(1)})}function main(bundle){step(mainStep(bundle))}function post(){step(postStep())}var[mode,...args]=process.
argv.slice(2);mode==="keeper"&&step(keep());mode==="cli"&&runProgram(createClientProgram(),args);0&&(module.exports={main,post});
