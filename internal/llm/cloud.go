package llm

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"

	"github.com/anthropics/anthropic-sdk-go/v2/bedrock"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/vertex"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"

	"github.com/tribunal-review/tribunal/internal/textfile"
)

// bedrockOption signs with the Bedrock API key, or else with the AWS SDK's usual credentials.
func bedrockOption(e Endpoint) (option.RequestOption, error) {
	if e.Key != "" {
		return bedrock.WithConfig(aws.Config{Region: e.Region, BearerAuthTokenProvider: bedrock.NewStaticBearerTokenProvider(e.Key)}), nil
	}
	metadata := imds.ClientDisabled
	if e.Metadata {
		metadata = imds.ClientEnabled
	}
	settings, err := config.LoadDefaultConfig(context.Background(),
		config.WithRegion(e.Region), config.WithDefaultRegion("us-east-1"),
		config.WithSharedConfigProfile(e.Credentials), config.WithEC2IMDSClientEnableState(metadata))
	if err != nil {
		return nil, fmt.Errorf("reading the AWS configuration: %w", err)
	}
	return bedrock.WithConfig(settings), nil
}

func vertexOption(e Endpoint) (option.RequestOption, error) {
	credentials, err := googleCredentials(e)
	if err != nil {
		return nil, err
	}
	return vertex.WithCredentials(context.Background(), e.Region, e.Project, credentials), nil
}

// vertexGateway adds a base URL's path late, since the SDK addresses the model only where there is none.
func vertexGateway(base string) option.RequestOption {
	gateway, err := url.Parse(base)
	if err != nil {
		return option.WithBaseURL(base) // which reports the error
	}
	prefix := gateway.Path
	gateway.Path, gateway.RawPath = "", ""
	return option.Join(option.WithBaseURL(gateway.String()), option.WithMiddleware(func(r *http.Request, next option.MiddlewareNext) (*http.Response, error) {
		r.URL.Path, r.URL.RawPath = prefix+r.URL.Path, ""
		return next(r)
	}))
}

func vertexClient(e Endpoint) (*http.Client, error) {
	credentials, err := googleCredentials(e)
	if err != nil {
		return nil, err
	}
	return &http.Client{Transport: &oauth2.Transport{Source: credentials.TokenSource, Base: httpClient().Transport}}, nil
}

// googleCredentials come from an access token, a credentials file or the metadata service.
func googleCredentials(e Endpoint) (*google.Credentials, error) {
	const scope = "https://www.googleapis.com/auth/cloud-platform"
	switch {
	case e.Key != "":
		return &google.Credentials{TokenSource: oauth2.StaticTokenSource(&oauth2.Token{AccessToken: e.Key})}, nil
	case e.Credentials == "" && e.Metadata:
		return &google.Credentials{TokenSource: google.ComputeTokenSource("", scope)}, nil
	}
	data, err := textfile.Read(e.Credentials)
	if err != nil {
		return nil, fmt.Errorf("reading Google credentials: %w", err)
	}
	var file struct{ Type google.CredentialsType }
	if err := json.Unmarshal(data, &file); err != nil {
		return nil, fmt.Errorf("reading Google credentials from %s: %w", e.Credentials, err)
	}
	ctx := context.WithValue(context.Background(), oauth2.HTTPClient, &http.Client{Timeout: 2 * connectTimeout})
	return google.CredentialsFromJSONWithType(ctx, data, file.Type, scope)
}
